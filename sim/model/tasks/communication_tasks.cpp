#include "sim/model/tasks/communication_tasks.hpp"

#include <algorithm>

namespace dagcast {

CommunicationTasks::CommunicationTasks(const Parts& parts, NodeMessages* network, ClusterNodeId node)
    : TaskHandler(parts), links_(parts.graph.scenario().links), network_(network), node_(node) {
  if (network != nullptr)
    network->connect(node, parts.clock, [this](TaskId task) { receive_when_both_are_there(task); });
}

bool CommunicationTasks::takes(TaskId task) {
  if (!parts_.graph.is_communication(task)) return false;
  if (network_ == nullptr || links_.whole_tasks[task] != kNoId) {
    visit(task);
  } else if (fixed_.accesses(task)[0].mode == AccessMode::write) {
    receive_when_both_are_there(task);
  } else {
    parts_.fetches.acquire(
        fixed_.accesses(task), kHostRam, fixed_.task(task).priority, [this, task](WorkerlessFetches::Id id) {
          network_->send(node_, *std::ranges::lower_bound(links_.sends, task, {}, &ClusterLinks::Send::task),
                         [this, task, id] {
                           parts_.fetches.release(id);
                           conclude(task, Fate::communicated);
                         });
        });
  }
  return true;
}

void CommunicationTasks::visit(TaskId task) {
  const WorkerId worker = parts_.graph.scenario().bound_worker(task);
  const MemoryId memory = worker == kNoId ? kHostRam : parts_.graph.scenario().machine.workers()[worker].node;
  parts_.fetches.visit(fixed_.accesses(task), memory, fixed_.task(task).priority,
                       [this, task] { conclude(task, Fate::communicated); });
}

void CommunicationTasks::receive_when_both_are_there(TaskId task) {
  if (half_there_.insert(task).second) return;
  half_there_.erase(task);
  visit(task);
}

}  // namespace dagcast
