#pragma once

#include <deque>
#include <vector>

#include "schedulers/planning/darts_pool.hpp"

namespace dagcast {

/// DARTS's revocable plan for each device, and the pool of the tasks that have none. A datum is available on a device
/// if it is there, is requested, or is used by an unfinished task planned there.
class DartsPlans {
 public:
  using Device = DartsPool::Device;

  DartsPlans(Runtime& runtime, const std::vector<WorkerId>& devices, bool hears_of_evictions);

  /// Plans the task where it lacks nothing, trying the devices from a rotating start; otherwise pools it.
  void place(TaskId task);
  /// Takes the head of the device's plan for good, after planning around the best datum if there is none.
  std::optional<TaskId> pull(Device device);
  /// What the device's next pull would cost in transfers, per unit of work.
  double pull_cost(Device device) { return has_plan(device) ? 0 : pool_.best_cost(device); }
  bool has_plan(Device device) const { return !plans_[device].supplied.empty() || !plans_[device].rest.empty(); }
  /// Those that can run a task of the pool.
  GroupSet wanted_groups() const { return pool_.wanted_groups(); }
  void finish(TaskId task);

  void copy_changed(DataId data, Device device);
  void note_moved(DataId data) { pool_.note_moved(data); }
  /// Places again the tasks that are planned on the device around this datum.
  void revoke(DataId data, Device device);

 private:
  struct Ticket {
    TaskId task;
    std::uint32_t serial;  // no longer the task's own once it is pulled or revoked
  };
  struct Placement {
    Device device = kNoId;
    std::uint32_t serial = 0;
  };
  struct Plan {
    WorkerId worker;
    std::deque<Ticket> supplied;  // the leading tasks that were found to lack no data
    std::deque<Ticket> rest;
    DataUsers users;
    IdTable<std::uint32_t> unfinished_uses;
    bool has_pulled = false;
  };

  bool is_current(Ticket ticket) const { return placements_[ticket.task].serial == ticket.serial; }
  bool is_present(DataId data, Device device) const;
  void append(TaskId task, Device device, std::deque<Ticket>& list);
  void count_uses(TaskId task, Device device, int change);
  void plan_unlocked(Device device);
  std::optional<TaskId> take_head(Device device);

  Runtime& runtime_;
  DartsPool pool_;
  std::vector<Plan> plans_;
  IdTable<Placement> placements_{0, Placement{kNoId, 0}};
  std::vector<TaskId> unlocked_;
  std::vector<TaskId> batch_;
  std::uint32_t serials_ = 0;
  Device next_first_ = 0;
};

}  // namespace dagcast
