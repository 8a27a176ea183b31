#pragma once

#include <string>
#include <vector>

#include "core/graph/task_graph.hpp"

namespace dagcast {

/// The workload, then the same with smaller and with larger tiles or micro-batches if it has such an option. Their
/// shapes let the models predict sizes in between.
std::vector<std::string> workload_and_neighbours(const std::string& workload, bool with_larger);

/// A rough time on one core of any machine, for planning only.
double nominal_time_s(const Operation& operation);

struct KernelUse {
  Operation operation;
  std::uint64_t tasks;
  bool is_power_sample = false;
};

/// The calls of a graph that have a real kernel. Power is slow to measure, so only a few of those that take the most
/// time are marked for it.
std::vector<KernelUse> count_kernels(const TaskGraph& graph);

/// What dagcast-measure-gpu reads.
std::string gpu_kernel_list(const std::vector<KernelUse>& kernels);

}  // namespace dagcast
