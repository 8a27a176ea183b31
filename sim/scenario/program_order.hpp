#pragma once

#include "core/graph/task_graph.hpp"
#include "platforms/machine.hpp"

namespace dagcast {

/// None unless the runtime has `application_pauses`.
std::vector<Barrier> barriers_for_pauses(const TaskGraph& graph, const RuntimeSettings& runtime);

/// Adds the waits that the application keeps to on this machine: for its warm-up and its pauses, for room among the
/// micro-batches in flight, and for each rank's earlier tasks. As dependencies, they hold for every engine and policy.
TaskGraph keep_program_order(TaskGraph graph, const Machine& machine);

}  // namespace dagcast
