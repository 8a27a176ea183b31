#pragma once

#include "core/graph/task_graph.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

/// The graph as a runtime with `program_order` runs it. Every task gets a rank, 0 if it had none, and each rank keeps
/// the order of submission. Raises InputError for a graph that needs a task runtime.
TaskGraph as_one_program(const TaskGraph& graph, const Platform& platform);

}  // namespace dagcast
