#pragma once

#include "core/io/field.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

double parse_speedup(std::string_view text);

/// Reads a platform file's `devices:` block into a platform that has its buses.
void read_groups(const Field& devices, Platform& platform);

/// Reads each group's `runs_only`, which may name its measured kernels, so the groups must have those.
void read_only_kernels(const Field& devices, std::vector<DeviceGroup>& groups);

}  // namespace dagcast
