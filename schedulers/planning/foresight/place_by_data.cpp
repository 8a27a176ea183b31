#include <algorithm>

#include "schedulers/planning/darts_pool.hpp"
#include "schedulers/planning/foresight/placement.hpp"
#include "schedulers/planning/foresight/rehearsal.hpp"

namespace dagcast::foresight {
namespace {

std::vector<WorkerId> devices_of(const Runtime& runtime) {
  std::vector<WorkerId> workers(runtime.workers().begin(), runtime.workers().end());
  std::erase_if(workers, [&](WorkerId worker) { return runtime.node_of(worker) == kHostNode; });
  return workers;
}

class PlacementByData {
 public:
  PlacementByData(Runtime& runtime, const std::vector<double>& urgencies)
      : runtime_(runtime),
        urgencies_(urgencies),
        rehearsal_(runtime, urgencies, Rehearsal::Loses::least_recent),
        workers_(devices_of(runtime)),
        pool_(runtime, workers_, true),
        queues_(workers_.size()),
        free_s_(runtime.machine().workers().size()) {
    for (Device device = 0; device < workers_.size(); ++device) device_of_[runtime.node_of(workers_[device])] = device;
  }

  Schedule place() && {
    std::priority_queue<Rehearsal::Release>& releases = rehearsal_.releases();
    while (true) {
      Device next = kNoId;
      for (Device device = 0; device < workers_.size(); ++device) {
        const bool has_work = !queues_[device].tasks.empty() || pool_.most_urgent_task(device);
        if (has_work && (next == kNoId || free_s_[workers_[device]] < free_s_[workers_[next]])) next = device;
      }
      if (!releases.empty() && (next == kNoId || releases.top().date_s <= std::max(now_s_, free_s_[workers_[next]]))) {
        const Rehearsal::Release release = releases.top();
        releases.pop();
        now_s_ = std::max(now_s_, release.date_s);
        if (!rehearsal_.run_if_communication(release)) admit(release.work);
      } else if (next != kNoId) {
        run_next(next);
      } else {
        return std::move(rehearsal_).finish();
      }
    }
  }

 private:
  using Device = DartsPool::Device;

  struct Queue {
    std::priority_queue<std::pair<double, TaskId>> tasks;  // by urgency, and the complement of the id
    double queued_s = 0;
  };

  void admit(WorkId work) {
    const bool is_free = rehearsal_.is_task(work) && !runtime_.ranked_worker(work) &&
                         std::ranges::any_of(workers_, [&](WorkerId worker) { return runtime_.can_run(work, worker); });
    if (!is_free) {
      run(work, worker_for_other(work));
      return;
    }
    Device best = kNoId;
    const DartsPool::Devices supplied = pool_.supplied_devices(work);
    for (Device device = 0; device < workers_.size(); ++device) {
      if (supplied[device] && (best == kNoId || end_s(device) < end_s(best))) best = device;
    }
    best == kNoId ? pool_.add(work) : enqueue(work, best);
  }

  double end_s(Device device) const { return std::max(now_s_, free_s_[workers_[device]]) + queues_[device].queued_s; }

  // A merge goes where the first of its data is, and a task for the host to the first worker that is free.
  WorkerId worker_for_other(WorkId work) const {
    if (const auto ranked = rehearsal_.is_task(work) ? runtime_.ranked_worker(work) : std::nullopt) return *ranked;
    const auto rank = [&](WorkerId worker) {
      const bool has_datum = std::ranges::any_of(rehearsal_.accesses(work), [&](Access access) {
        return rehearsal_.traffic().holds(access.data, runtime_.node_of(worker));
      });
      return std::tuple(rehearsal_.duration_s(work, worker) == kNever, runtime_.node_of(worker) == kHostNode,
                        !has_datum, free_s_[worker]);
    };
    return std::ranges::min(runtime_.workers(), {}, rank);
  }

  void enqueue(TaskId task, Device device) {
    queues_[device].tasks.emplace(urgencies_[task], ~task);
    queues_[device].queued_s += rehearsal_.duration_s(task, workers_[device]);
    rehearsal_.touch(task, runtime_.node_of(workers_[device]));
  }

  void run_next(Device device) {
    Queue& queue = queues_[device];
    now_s_ = std::max(now_s_, free_s_[workers_[device]]);
    if (queue.tasks.empty()) {
      const TaskId task = pool_.task_of_best_datum(device).value_or(*pool_.most_urgent_task(device));
      pool_.remove(task);
      enqueue(task, device);
    }
    const TaskId task = ~queue.tasks.top().second;
    queue.tasks.pop();
    queue.queued_s -= rehearsal_.duration_s(task, workers_[device]);
    run(task, workers_[device]);
  }

  // The tasks that a load unlocks claim their data before anything leaves for it.
  void run(WorkId work, WorkerId worker) {
    const Device own = device_of_[runtime_.node_of(worker)];
    for (const Access access : rehearsal_.accesses(work)) {
      if (access.mode == AccessMode::reduce) continue;
      if (own != kNoId) set_available(access.data, own, true);
      for (Device device = 0; device < workers_.size() && access.mode != AccessMode::read; ++device) {
        if (device != own) set_available(access.data, device, false);
      }
    }
    const double start_s = std::max(free_s_[worker], rehearsal_.stage(work, worker, now_s_));
    free_s_[worker] = rehearsal_.run(work, worker, start_s);
    for (const auto [item, node] : rehearsal_.take_losses()) set_available(item, device_of_[node], false);
  }

  void set_available(ItemId item, Device device, bool is_available) {
    pool_.set_available(item, device, is_available, unlocked_);
    for (const TaskId task : unlocked_) {
      pool_.remove(task);
      enqueue(task, device);
    }
    unlocked_.clear();
  }

  Runtime& runtime_;
  const std::vector<double>& urgencies_;
  Rehearsal rehearsal_;
  std::vector<WorkerId> workers_;        // by device
  IdTable<Device> device_of_{0, kNoId};  // by node
  DartsPool pool_;
  std::vector<Queue> queues_;
  std::vector<double> free_s_;  // by worker
  std::vector<TaskId> unlocked_;
  double now_s_ = 0;
};

}  // namespace

Schedule place_by_data(Runtime& runtime, const std::vector<double>& urgencies) {
  return PlacementByData(runtime, urgencies).place();
}

}  // namespace dagcast::foresight
