#pragma once

#include "core/io/field.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

/// Gives each group of a platform's tree that names a `model` the figures and kernels of that GPU which it lacks.
void expand_gpu_models(Tree& platform);

/// The model whose name's words all occur in a device's, as "a100-80gb" in "NVIDIA A100-SXM4-80GB"; of several, the
/// one with the most.
std::optional<std::string> find_gpu_model(const std::string& device_name);
/// One GPU of that model, called "gpu", without its memory.
DeviceGroup gpu_of_model(const std::string& model);

}  // namespace dagcast
