#pragma once

#include "core/yaml.hpp"

namespace dagcast {

/// Gives each group of a platform's tree that names a `model` the figures and kernels of that GPU which it lacks.
void expand_gpu_models(YamlNode& platform);

}  // namespace dagcast
