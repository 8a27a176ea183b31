// darts: a device with nothing planned picks the datum that unlocks the most work for its transfer time, and plans
// all of that work. A task whose data are already on a device is planned there at once. DartsPool has the tie-breaks.
// Gonthier, Marchal and Thibault, "Memory-aware scheduling of tasks sharing data on multiple GPUs with dynamic
// runtime systems", 2022, and the policy of that name in StarPU's development branch.
//
// DARTS is about device memories, so workers in host RAM take only the tasks that no device can run, by priority.

#include <algorithm>

#include "core/units.hpp"
#include "schedulers/planning/darts_plans.hpp"
#include "schedulers/scheduler.hpp"
#include "schedulers/support/sleepers.hpp"

namespace dagcast {
namespace {

std::vector<WorkerId> workers_with_own_memory(const Runtime& runtime) {
  std::vector<WorkerId> workers(runtime.workers().begin(), runtime.workers().end());
  std::erase_if(workers, [&](WorkerId worker) { return runtime.node_of(worker) == kHostNode; });
  return workers;
}

class Darts final : public Scheduler {
 public:
  Darts(Runtime& runtime, std::size_t depth, bool hears_of_evictions)
      : runtime_(runtime),
        depth_(depth),
        plans_(runtime, workers_with_own_memory(runtime), hears_of_evictions),
        sleepers_(runtime) {
    for (const WorkerId worker : workers_with_own_memory(runtime)) {
      device_of_[runtime.node_of(worker)] = static_cast<Device>(queues_.size());
      queues_.push_back({worker, runtime.group_of(worker)});
      device_groups_ |= GroupSet{1} << runtime.group_of(worker);
    }
  }

  void push(TaskId task, std::optional<WorkerId> /*releaser*/) override {
    const GroupSet eligible = runtime_.eligible_groups(task);
    if ((eligible & device_groups_) != 0) {
      plans_.place(task);
      may_fill_ = true;
      runtime_.count_steps(static_cast<double>(queues_.size() * runtime_.accesses(task).size()), kOnlyLock);
      sleepers_.wake_all(eligible & device_groups_);
    } else {
      host_tasks_.add(task, runtime_.priority(task), eligible);
      sleepers_.wake_all(eligible);
    }
  }

  std::optional<Assignment> pop(WorkerId worker) override {
    const Device device = device_of_[runtime_.node_of(worker)];
    const auto task = device == kNoId ? host_tasks_.take_oldest(runtime_.group_of(worker)) : take_readiest(device);
    sleepers_.note_pop(worker, task.has_value());
    if (task) runtime_.count_steps(1, kOnlyLock);
    return task ? std::optional(Assignment{*task}) : std::nullopt;
  }

  void finished(TaskId task, WorkerId worker) override {
    plans_.finish(task);
    if (const Device device = device_of_[runtime_.node_of(worker)]; device != kNoId) --queues_[device].unfinished;
  }

  bool watches_copies() const override { return true; }

  void copy_changed(DataId data, NodeId node) override {
    plans_.note_moved(data);
    if (device_of_[node] != kNoId) plans_.copy_changed(data, device_of_[node]);
  }

  void revoke_plans(DataId data, NodeId node) override {
    if (device_of_[node] == kNoId) return;
    plans_.revoke(data, device_of_[node]);
    may_fill_ = true;
    sleepers_.wake_all(device_groups_);
  }

 private:
  using Device = DartsPlans::Device;

  struct Queue {
    WorkerId worker;
    GroupId group;
    std::vector<TaskId> pulled;
    std::size_t unfinished = 0;
  };

  // The least loaded device pulls first, or the first to ask would take work that it cannot give back. Among equals,
  // the one with the least to load. kNoId if none has both room and something to pull.
  Device next_to_pull() {
    const GroupSet wanted = plans_.wanted_groups();
    Device next = kNoId;
    std::size_t least_load = SIZE_MAX;
    std::optional<double> least_cost;
    for (Device device = 0; device < queues_.size(); ++device) {
      const Queue& queue = queues_[device];
      if (queue.unfinished > least_load || queue.pulled.size() >= depth_) continue;
      if (!contains(wanted, queue.group) && !plans_.has_plan(device)) continue;
      std::optional<double> cost;
      if (queue.unfinished == least_load) {
        if (!least_cost) least_cost = plans_.pull_cost(next);
        cost = plans_.pull_cost(device);
        if (cost >= least_cost) continue;
      }
      std::tie(next, least_load, least_cost) = std::tuple(device, queue.unfinished, cost);
    }
    return next;
  }

  void fill_queues() {
    if (!std::exchange(may_fill_, false)) return;
    for (Device device = next_to_pull(); device != kNoId; device = next_to_pull()) {
      const std::optional<TaskId> task = plans_.pull(device);
      if (!task) continue;
      Queue& queue = queues_[device];
      queue.pulled.push_back(*task);
      ++queue.unfinished;
      runtime_.prefetch(*task, queue.worker);
      runtime_.wake(queue.worker);
    }
  }

  std::optional<TaskId> take_readiest(Device device) {
    fill_queues();
    Queue& queue = queues_[device];
    if (queue.pulled.empty()) return std::nullopt;
    const NodeId node = runtime_.node_of(queue.worker);
    const auto is_there = [&](Access access) {
      return !access.needs_value() || runtime_.status(access.data, node).valid;
    };
    auto chosen = std::ranges::find_if(
        queue.pulled, [&](TaskId task) { return std::ranges::all_of(runtime_.accesses(task), is_there); });
    if (chosen == queue.pulled.end()) chosen = queue.pulled.begin();
    const TaskId task = *chosen;
    may_fill_ = queue.pulled.size() == depth_;
    queue.pulled.erase(chosen);
    fill_queues();
    return task;
  }

  Runtime& runtime_;
  std::size_t depth_;
  DartsPlans plans_;
  Sleepers sleepers_;
  std::vector<Queue> queues_;
  IdTable<Device> device_of_{0, kNoId};  // by node
  GroupSet device_groups_ = 0;
  bool may_fill_ = false;  // a queue may have room and something to pull
  NodeRecycler memory_;
  TaskPool host_tasks_{memory_};
};

}  // namespace

SchedulerInfo darts_scheduler() {
  return {"darts",
          "loads the datum that unlocks the most work; for GPUs short of memory",
          {{"prefetch", "2", "tasks queued and prefetched ahead for each GPU"},
           {"hears_evictions", "true", "if not, as in 2021, it picks no datum twice unless luf evicted it"}},
          [](Runtime& runtime, const Options& options) -> std::unique_ptr<Scheduler> {
            return std::make_unique<Darts>(runtime, options.integer("prefetch", 1, kMaxQueueLength),
                                           options.parse("hears_evictions", parse_boolean));
          },
          "luf"};
}

}  // namespace dagcast
