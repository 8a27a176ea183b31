#include "sim/simgrid/courier.hpp"

#include <algorithm>

namespace dagcast {

Courier::Courier(const Parts& parts, ClusterNetwork* network, HostId host)
    : TaskHandler(parts), links_(parts.graph.scenario().links), network_(network), host_(host) {
  if (network != nullptr)
    network->connect(host, parts.clock, [this](TaskId task) { receive_when_both_are_there(task); });
}

bool Courier::takes(TaskId task) {
  if (!parts_.graph.is_communication(task)) return false;
  if (network_ == nullptr || links_.whole_tasks[task] != kNoId) {
    visit(task);
  } else if (fixed_.accesses(task)[0].mode == AccessMode::write) {
    receive_when_both_are_there(task);
  } else {
    parts_.errands.acquire(fixed_.accesses(task), kHostNode, fixed_.task(task).priority, [this, task](Errands::Id id) {
      network_->send(host_, *std::ranges::lower_bound(links_.sends, task, {}, &ClusterLinks::Send::task),
                     [this, task, id] {
                       parts_.errands.release(id);
                       conclude(task, Fate::communicated);
                     });
    });
  }
  return true;
}

void Courier::visit(TaskId task) {
  const WorkerId worker = parts_.graph.scenario().bound_worker(task);
  const NodeId node = worker == kNoId ? kHostNode : parts_.graph.scenario().machine.workers()[worker].node;
  parts_.errands.visit(fixed_.accesses(task), node, fixed_.task(task).priority,
                       [this, task] { conclude(task, Fate::communicated); });
}

void Courier::receive_when_both_are_there(TaskId task) {
  if (half_there_.insert(task).second) return;
  half_there_.erase(task);
  visit(task);
}

}  // namespace dagcast
