#pragma once

#include <string>
#include <vector>

#include "core/graph/task_graph.hpp"

namespace dagcast {

/// The workload, then the same with smaller and with larger tiles or micro-batches if it has such an option. Their
/// shapes let the models predict sizes in between.
std::vector<std::string> workload_and_neighbours(const std::string& workload,
                                                 const std::optional<NetworkNotes>& network, bool with_larger);

/// A rough time on one core of any machine, for planning only.
double nominal_time_s(const Operation& operation);

struct KernelUse {
  Operation operation;
  std::uint64_t tasks;
  bool is_power_sample = false;
};

// Who can really run a call: the native engine, PyTorch, or either of the programs that measure GPUs.
bool has_native_kernel(const Operation& operation);
bool has_pytorch_kernel(const Operation& operation);
bool has_gpu_kernel(const Operation& operation);

/// The calls of a graph that have a real kernel. Power is slow to measure, so only a few of those that take the most
/// time are marked for it.
std::vector<KernelUse> count_kernels(const TaskGraph& graph, bool (*is_real)(const Operation&) = has_native_kernel);

/// What dagcast-measure-gpu and dagcast_measure.py read.
std::string gpu_kernel_list(const std::vector<KernelUse>& kernels);

}  // namespace dagcast
