#pragma once

#include "calibrate/samples.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

// Each fills in a group, "cpu" or "gpu", and the platform's figures that go with it. What the samples lack stays as it
// is.
void model_cpu(Samples& samples, DeviceGroup& group, Platform& platform);
void model_gpu(const Samples& samples, DeviceGroup& group, Platform& platform);

/// After the group has its rows. Without a sensor it writes no figure, and adds a warning.
void model_power(Samples& samples, DeviceGroup& group, Platform& platform);

/// How fast the host issues PyTorch's operators, if the samples show it.
void model_host(const Samples& samples, const DeviceGroup& group, Platform& platform);

}  // namespace dagcast
