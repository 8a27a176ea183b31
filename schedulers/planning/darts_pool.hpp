#pragma once

#include <bitset>
#include <limits>
#include <tuple>
#include <vector>

#include "core/node_recycler.hpp"
#include "schedulers/runtime.hpp"
#include "schedulers/support/data_users.hpp"
#include "schedulers/support/task_pool.hpp"
#include "schedulers/support/tournament.hpp"

namespace dagcast {

/// DARTS's unplanned tasks. For each device it keeps the absent data ranked by the work that loading one would
/// unlock, and updates only what a change touches. DARTS itself scans every candidate's readers for each choice, and
/// those are the steps that count.
class DartsPool {
 public:
  using Device = std::uint32_t;  // an index into `devices`
  using Devices = std::bitset<kMaxDeviceMemories>;

  DartsPool(Runtime& runtime, std::vector<WorkerId> devices, bool hears_of_evictions);

  void add(TaskId task);
  void remove(TaskId task);

  /// The devices that can run the task and have all its data available.
  Devices supplied_devices(TaskId task) const;
  GroupSet wanted_groups() const { return tasks_.wanted_groups(); }
  /// Appends to `unlocked` the pool's tasks that now lack nothing there.
  void set_available(DataId data, Device device, bool available, std::vector<TaskId>& unlocked);
  /// The datum was evicted, and the scheduler was told.
  void recall(DataId data, Device device);
  /// The datum's transfer time may have changed.
  void note_moved(DataId data);

  /// The best datum's transfer time over the work that it unlocks; infinite if none unlocks any.
  double best_cost(Device device) {
    if (!states_[device].stale_unlockers.empty()) refresh_unlockers(device);
    const Tournament<Rank>& ranking = states_[device].unlockers;
    return ranking.empty() ? std::numeric_limits<double>::infinity() : std::get<0>(ranking.least());
  }
  /// The most urgent of the tasks that the best datum unlocks, or else leaves one datum short.
  std::optional<TaskId> task_of_best_datum(Device device);
  std::optional<TaskId> most_urgent_task(Device device) const {
    return tasks_.oldest(runtime_.group_of(devices_[device]));
  }
  /// For a device that has no best datum: any task of the highest priority. Chance picks it where evictions go unheard.
  std::optional<TaskId> leftover_task(Device device);

 private:
  // Smaller is better: transfer time over unlocked work; then more unlocked tasks, a higher priority among them, more
  // tasks left one datum short, more work waiting, and chance.
  using Rank = std::tuple<double, std::int32_t, std::int32_t, std::int32_t, std::int64_t, std::uint32_t, DataId>;

  struct Tally {
    std::int64_t unlocked_ns = 0;  // whole nanoseconds, so that sums do not drift
    std::int64_t waiting_ns = 0;
    std::int64_t scan_steps = 0;     // to look at its readers and their data
    std::int64_t counted_steps = 0;  // of those, in the device's sum
    std::int32_t unlocked = 0;
    std::int32_t one_short = 0;
    std::int32_t top_priority = 0;  // the highest seen since the counts were last zero
    bool is_candidate = true;       // false once loaded, for as long as its eviction goes unheard
    bool is_stale = false;
    bool is_stale_unlocker = false;
    Tournament<Rank>::Seat unlocker_seat = kNoId;
    Tournament<Rank>::Seat other_seat = kNoId;
  };

  /// Every choice of a device asks for the best of those data that unlock a task. The others matter only to the chosen
  /// device, and only if it has no unlocker, so they are ranked apart and far less often.
  struct DeviceState {
    GroupId group;
    Tournament<Rank> unlockers = {};
    Tournament<Rank> others = {};
    std::vector<DataId> stale_unlockers = {};
    std::vector<DataId> stale = {};
    std::int64_t scan_steps = 0;  // of all candidates
  };

  struct Datum {
    Devices available;
    Devices unlocking;           // where its rank holds a transfer time that is not marked as stale
    std::vector<Tally> tallies;  // by device; none until a pooled task reads it
  };

  /// What the tallies need of a task, asked once for all devices.
  struct Demand {
    TaskId task;
    GroupSet eligible;
    std::int32_t priority;
    std::int64_t accesses;
    std::vector<Datum*> data;  // those whose value it needs
    std::vector<DataId> ids;
    GroupId priced_group;
    std::int64_t work_ns;
  };

  Tally& tally_of(DataId data, Device device);
  int count_absent(TaskId task, Device device) const;
  void read_demand(TaskId task);
  /// Of the task whose demand was read last.
  void tally(Device device, int sign);
  void mark_stale(Tally& counts, DataId data, Device device);
  Rank rank_of(const Tally& counts, double cost, DataId data, Device device) const;
  void refresh_unlockers(Device device);
  void refresh_others(Device device);

  Runtime& runtime_;
  std::vector<WorkerId> devices_;
  bool hears_of_evictions_;
  RandomStream chance_;
  NodeRecycler memory_;
  TaskPool tasks_{memory_};
  IdTable<TaskPool::Entry> entries_;
  std::vector<TaskId> drawable_;  // the pool's tasks, and some that have left it
  IdTable<std::uint8_t> is_pooled_;
  DataUsers readers_;
  std::vector<DeviceState> states_;
  IdTable<Datum> data_;
  std::vector<std::pair<GroupId, Devices>> devices_by_group_;
  Demand demand_{};
};

}  // namespace dagcast
