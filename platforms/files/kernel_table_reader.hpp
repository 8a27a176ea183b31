#pragma once

#include "core/io/field.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

/// Reads a platform file's `kernels:` block into the groups that it names.
void read_kernel_table(const Field& table, std::vector<DeviceGroup>& groups);

/// The same for the `fits:` block, which follows.
void read_fit_table(const Field& table, std::vector<DeviceGroup>& groups);

}  // namespace dagcast
