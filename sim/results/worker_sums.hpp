#pragma once

#include <span>
#include <vector>

#include "sim/result.hpp"

namespace dagcast {

/// The workers' tasks, times and energy added up. A figure that is unknown for one is unknown for the sum.
WorkerResult sum_of(std::span<const WorkerResult> workers);
/// The same, divided by their number.
WorkerResult mean_of(std::span<const WorkerResult> workers);
/// One sum for each group, named after it.
std::vector<WorkerResult> sums_by_group(std::span<const WorkerResult> workers);

}  // namespace dagcast
