#pragma once

#include "core/graph/task_graph.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

/// Fits a platform and a workload to each other. A runtime with `program_order` makes one program of the graph, and
/// each GPU takes the clock that it can hold under this mix of kernels.
void adapt(Platform& platform, TaskGraph& graph);

// The two parts of that. The graph's goes first, and does nothing a second time.
void adapt_graph(TaskGraph& graph, const Platform& platform);
void adapt_platform(Platform& platform, const TaskGraph& graph);

/// By operation, among the tasks after the warm-up, with those that an abridged graph leaves out.
std::vector<double> count_calls(const TaskGraph& graph);

}  // namespace dagcast
