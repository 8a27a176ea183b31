#include "schedulers/planning/darts_pool.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace dagcast {
namespace {

// Keeps a sum over millions of tasks within 64 bits.
constexpr double kLongestTaskNs = 1e11;

}  // namespace

DartsPool::DartsPool(Runtime& runtime, std::vector<WorkerId> devices, bool hears_of_evictions)
    : runtime_(runtime),
      devices_(std::move(devices)),
      hears_of_evictions_(hears_of_evictions),
      chance_(runtime.random().next()) {
  for (const WorkerId worker : devices_) {
    const GroupId group = runtime.group_of(worker);
    if (devices_by_group_.empty() || devices_by_group_.back().first != group) devices_by_group_.emplace_back(group, 0);
    devices_by_group_.back().second.set(states_.size());
    states_.push_back({group});
  }
}

DartsPool::Tally& DartsPool::tally_of(DataId data, Device device) {
  std::vector<Tally>& tallies = data_[data].tallies;
  if (tallies.empty()) tallies.resize(devices_.size());
  return tallies[device];
}

void DartsPool::add(TaskId task) {
  is_pooled_[task] = 1;
  if (!hears_of_evictions_) drawable_.push_back(task);
  entries_[task] = tasks_.add(task, runtime_.priority(task), runtime_.eligible_groups(task));
  read_demand(task);
  for (const DataId data : demand_.ids) {
    readers_.add(task, data);
    for (Device device = 0; !hears_of_evictions_ && device < devices_.size(); ++device) {
      if (!data_[data].available[device]) recall(data, device);
    }
  }
  for (Device device = 0; device < devices_.size(); ++device) tally(device, +1);
}

void DartsPool::remove(TaskId task) {
  is_pooled_[task] = 0;
  read_demand(task);
  tasks_.remove(entries_[task], demand_.eligible);
  readers_.remove(task);
  for (Device device = 0; device < devices_.size(); ++device) tally(device, -1);
}

DartsPool::Devices DartsPool::supplied_devices(TaskId task) const {
  const GroupSet eligible = runtime_.eligible_groups(task);
  Devices supplied;
  for (const auto& [group, devices] : devices_by_group_) {
    if (contains(eligible, group)) supplied |= devices;
  }
  for (const Access access : runtime_.accesses(task)) {
    if (access.needs_value()) supplied &= data_[access.data].available;
  }
  return supplied;
}

// A device that cannot run the task lacks more than any load could mend.
int DartsPool::count_absent(TaskId task, Device device) const {
  if (!contains(runtime_.eligible_groups(task), states_[device].group)) return std::numeric_limits<int>::max();
  int absent = 0;
  for (const Access access : runtime_.accesses(task)) {
    if (access.needs_value() && !data_[access.data].available[device]) ++absent;
  }
  return absent;
}

void DartsPool::read_demand(TaskId task) {
  const std::span<const Access> accesses = runtime_.accesses(task);
  demand_.task = task;
  demand_.eligible = runtime_.eligible_groups(task);
  demand_.priority = entries_[task].priority;
  demand_.accesses = std::ssize(accesses);
  demand_.priced_group = kNoId;
  demand_.ids.clear();
  for (const Access access : accesses) {
    if (!access.needs_value()) continue;
    demand_.ids.push_back(access.data);
    tally_of(access.data, 0);
  }
  // Only now, since a new datum moves the others.
  demand_.data.clear();
  for (const DataId data : demand_.ids) demand_.data.push_back(&data_[data]);
}

inline void DartsPool::mark_stale(Tally& counts, DataId data, Device device) {
  if (!std::exchange(counts.is_stale, true)) states_[device].stale.push_back(data);
  if ((counts.unlocked > 0 || counts.unlocker_seat != kNoId) && !std::exchange(counts.is_stale_unlocker, true))
    states_[device].stale_unlockers.push_back(data);
}

inline void DartsPool::tally(Device device, int sign) {
  if (const GroupId group = states_[device].group; group != demand_.priced_group) {
    if (!contains(demand_.eligible, group)) return;
    demand_.priced_group = group;
    demand_.work_ns =
        std::llround(std::clamp(runtime_.duration_s(demand_.task, devices_[device], 0) * 1e9, 1.0, kLongestTaskNs));
  }
  int absent = 0;
  for (const Datum* datum : demand_.data) absent += datum->available[device] ? 0 : 1;
  const std::int64_t work_ns = sign * demand_.work_ns;
  const std::int64_t steps = sign * demand_.accesses;
  for (std::size_t index = 0; index < demand_.data.size(); ++index) {
    Datum& datum = *demand_.data[index];
    if (datum.available[device]) continue;
    Tally& counts = datum.tallies[device];
    counts.waiting_ns += work_ns;
    counts.scan_steps += steps;
    if (absent <= 2) {
      std::int32_t& tasks = absent == 1 ? counts.unlocked : counts.one_short;
      if (sign > 0 && (absent == 1 || counts.unlocked == 0))
        counts.top_priority = tasks == 0 ? demand_.priority : std::max(counts.top_priority, demand_.priority);
      tasks += sign;
      counts.unlocked_ns += absent == 1 ? work_ns : 0;
    }
    mark_stale(counts, demand_.ids[index], device);
  }
}

void DartsPool::set_available(DataId data, Device device, bool available, std::vector<TaskId>& unlocked) {
  if (data_[data].available[device] == available) return;
  readers_.for_each(data, [&](TaskId task) {
    read_demand(task);
    tally(device, -1);
  });
  data_[data].available[device] = available;
  const bool unlocks = available && (hears_of_evictions_ || std::exchange(tally_of(data, device).is_candidate, false));
  readers_.for_each(data, [&](TaskId task) {
    read_demand(task);
    tally(device, +1);
    if (unlocks && count_absent(task, device) == 0) unlocked.push_back(task);
  });
}

void DartsPool::recall(DataId data, Device device) {
  if (hears_of_evictions_) return;
  Tally& counts = tally_of(data, device);
  if (!std::exchange(counts.is_candidate, true)) mark_stale(counts, data, device);
}

std::optional<TaskId> DartsPool::leftover_task(Device device) {
  const std::optional<TaskId> urgent = most_urgent_task(device);
  while (urgent && !drawable_.empty()) {
    std::swap(drawable_[runtime_.random().below(drawable_.size())], drawable_.back());
    const TaskId task = drawable_.back();
    if (is_pooled_[task] == 0) {
      drawable_.pop_back();
      continue;
    }
    const bool is_as_good =
        runtime_.can_run(task, devices_[device]) && runtime_.priority(task) == runtime_.priority(*urgent);
    return is_as_good ? task : urgent;
  }
  return urgent;
}

void DartsPool::note_moved(DataId data) {
  Datum& datum = data_[data];
  if (datum.unlocking.none()) return;
  for (Device device = 0; device < devices_.size(); ++device) {
    if (datum.unlocking[device]) mark_stale(datum.tallies[device], data, device);
  }
  // They are all stale now, until each is ranked again.
  datum.unlocking.reset();
}

DartsPool::Rank DartsPool::rank_of(const Tally& counts, double cost, DataId data, Device device) const {
  const auto luck = static_cast<std::uint32_t>(chance_.branch(std::uint64_t{device} << 32 | data).next());
  return {cost, -counts.unlocked, ~counts.top_priority, -counts.one_short, -counts.waiting_ns, luck, data};
}

void DartsPool::refresh_unlockers(Device device) {
  DeviceState& state = states_[device];
  for (const DataId data : state.stale_unlockers) {
    Tally& counts = data_[data].tallies[device];
    counts.is_stale_unlocker = false;
    std::optional<Rank> rank;
    if (counts.is_candidate && counts.unlocked > 0) {
      const double transfer_s = runtime_.transfer_s(data, runtime_.node_of(devices_[device]));
      rank = rank_of(counts, transfer_s / static_cast<double>(counts.unlocked_ns), data, device);
    }
    data_[data].unlocking[device] = rank.has_value();
    state.unlockers.assign(counts.unlocker_seat, rank);
  }
  state.stale_unlockers.clear();
}

void DartsPool::refresh_others(Device device) {
  DeviceState& state = states_[device];
  for (const DataId data : state.stale) {
    Tally& counts = data_[data].tallies[device];
    counts.is_stale = false;
    state.scan_steps -= std::exchange(counts.counted_steps, counts.is_candidate ? counts.scan_steps : 0);
    state.scan_steps += counts.counted_steps;
    const bool is_ranked = counts.is_candidate && counts.unlocked == 0 && counts.one_short > 0;
    state.others.assign(counts.other_seat, is_ranked ? std::optional(rank_of(counts, 0, data, device)) : std::nullopt);
  }
  state.stale.clear();
}

std::optional<TaskId> DartsPool::task_of_best_datum(Device device) {
  const DeviceState& state = states_[device];
  refresh_unlockers(device);
  if (state.unlockers.empty() || runtime_.prices_steps()) refresh_others(device);
  runtime_.count_steps(static_cast<double>(state.scan_steps), kOnlyLock);
  const Tournament<Rank>& ranking = state.unlockers.empty() ? state.others : state.unlockers;
  if (ranking.empty()) return std::nullopt;
  const DataId data = std::get<6>(ranking.least());
  const int wanted_absent = state.unlockers.empty() ? 2 : 1;
  std::optional<TaskId> best;
  readers_.for_each(data, [&](TaskId task) {
    if ((!best || entries_[task] < entries_[*best]) && count_absent(task, device) == wanted_absent) best = task;
  });
  return best;
}

}  // namespace dagcast
