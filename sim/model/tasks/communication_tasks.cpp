#include "sim/model/tasks/communication_tasks.hpp"

#include <algorithm>

namespace dagcast {

CommunicationTasks::CommunicationTasks(const Parts& parts, NodeMessages* network, const CopyTable& copies)
    : TaskHandler(parts), links_(parts.graph.scenario().links), network_(network), copies_(copies) {
  if (network != nullptr)
    network->connect(links_.node, parts.clock, [this](TaskId task) { receive_when_both_are_there(task); });
}

bool CommunicationTasks::takes(TaskId task) {
  if (!parts_.graph.is_communication(task)) return false;
  if (network_ == nullptr || links_.whole_tasks[task] != kNoId) {
    visit(task);
  } else if (fixed_.accesses(task)[0].mode == AccessMode::write) {
    receive_when_both_are_there(task);
  } else {
    const Machine::Seat source = source_of(fixed_.accesses(task)[0].data);
    parts_.fetches.acquire(fixed_.accesses(task), source.memory, fixed_.task(task).priority,
                           [this, task, source](WorkerlessFetches::Id id) {
                             network_->send(
                                 source, *std::ranges::lower_bound(links_.sends, task, {}, &ClusterLinks::Send::task),
                                 [this, task, id] {
                                   parts_.fetches.release(id);
                                   conclude(task, Fate::communicated);
                                 });
                           });
  }
  return true;
}

Machine::Seat CommunicationTasks::source_of(DataId data) const {
  const Machine& machine = parts_.graph.scenario().machine;
  const bool leaves_device = machine.platform().cluster.network->is_gpu_direct && !copies_.copy(data, kHostRam).valid;
  for (WorkerId worker = 0; leaves_device && worker < machine.accelerator_count(); ++worker) {
    if (const MemoryId memory = machine.workers()[worker].node; copies_.copy(data, memory).valid)
      return {links_.node, worker, memory};
  }
  return {links_.node};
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
