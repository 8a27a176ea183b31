#include "sim/model/collectives/collective_tasks.hpp"

namespace dagcast {

CollectiveTasks::CollectiveTasks(const Parts& parts, Collectives& collectives, const MemoryLinks& links,
                                 Workers& workers)
    : TaskHandler(parts), scenario_(parts.graph.scenario()), collectives_(collectives), workers_(workers) {
  collectives.connect(scenario_, parts.clock, links, *this);
}

bool CollectiveTasks::takes(TaskId task) {
  if (!fixed_.annotations().collectives[task]) return false;
  const WorkerId worker = scenario_.bound_worker(task);
  const MemoryId own = worker == kNoId ? kHostRam : scenario_.machine.workers()[worker].node;
  std::vector<Access> on_device;
  std::vector<Access> on_host;
  for (const Access access : fixed_.accesses(task))
    (fixed_.datum(access.data).is_on_host ? on_host : on_device).push_back(access);
  const auto acquire = [&](const std::vector<Access>& accesses, MemoryId memory) {
    ++calls_[task].memories;
    parts_.fetches.acquire(accesses, memory, fixed_.task(task).priority, [this, task](WorkerlessFetches::Id id) {
      Call& call = calls_[task];
      call.held.push_back(id);
      if (call.held.size() == call.memories) collectives_.call(scenario_, task);
    });
  };
  if (!on_device.empty()) acquire(on_device, own);
  if (!on_host.empty()) acquire(on_host, kHostRam);
  if (fixed_.accesses(task).empty()) collectives_.call(scenario_, task);
  return true;
}

void CollectiveTasks::count_for_worker(TaskId task, int change) {
  const Collective& call = fixed_.annotations().collectives[task];
  // The copy engines that serve host RAM take nothing from the kernels.
  if (const WorkerId worker = scenario_.bound_worker(task); worker != kNoId)
    workers_.count_collective(worker, change, !call.is_with_host());
}

void CollectiveTasks::collective_began(TaskId task) {
  calls_[task].start_s = parts_.clock.now_s();
  count_for_worker(task, +1);
}

void CollectiveTasks::collective_ended(TaskId task) {
  const Call call = std::move(calls_.extract(task).mapped());
  count_for_worker(task, -1);
  for (const WorkerlessFetches::Id id : call.held) parts_.fetches.release(id);
  conclude(task, Fate::communicated, call.start_s);
}

}  // namespace dagcast
