#pragma once

#include <iosfwd>

#include "core/io/field.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

/// A bare number of picojoules, as joules.
double parse_picojoules(std::string_view text);

/// Reads a group's `multiprocessors`, `kernel_models`, `power_model` and `power_limit`.
void read_gpu_fields(const Field& entry, DeviceGroup& group);

/// Writes them as lines of the group's block.
void write_gpu_fields(std::ostream& out, const GpuModel& gpu);

}  // namespace dagcast
