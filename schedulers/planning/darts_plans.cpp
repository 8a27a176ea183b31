#include "schedulers/planning/darts_plans.hpp"

#include <algorithm>

namespace dagcast {

DartsPlans::DartsPlans(Runtime& runtime, const std::vector<WorkerId>& devices, bool hears_of_evictions)
    : runtime_(runtime), pool_(runtime, devices, hears_of_evictions) {
  for (const WorkerId worker : devices) plans_.push_back({worker});
}

bool DartsPlans::is_present(DataId data, Device device) const {
  const CopyStatus status = runtime_.status(data, runtime_.node_of(plans_[device].worker));
  return status.valid || status.requested;
}

void DartsPlans::place(TaskId task) {
  const auto count = static_cast<Device>(plans_.size());
  next_first_ = (next_first_ + 1) % count;
  const DartsPool::Devices supplied = pool_.supplied_devices(task);
  for (Device device = next_first_; supplied.any(); device = device + 1 == count ? 0 : device + 1) {
    if (!supplied[device]) continue;
    // It goes just ahead of the first planned task that still lacks data.
    Plan& plan = plans_[device];
    const auto is_supplied = [&](Access access) { return !access.needs_value() || is_present(access.data, device); };
    for (; !plan.rest.empty(); plan.rest.pop_front()) {
      if (is_current(plan.rest.front()) && !std::ranges::all_of(runtime_.accesses(plan.rest.front().task), is_supplied))
        break;
      plan.supplied.push_back(plan.rest.front());
    }
    append(task, device, plan.supplied);
    plan_unlocked(device);
    return;
  }
  pool_.add(task);
}

void DartsPlans::append(TaskId task, Device device, std::deque<Ticket>& list) {
  placements_[task] = {device, ++serials_};
  list.push_back({task, serials_});
  runtime_.plan(task, plans_[device].worker, serials_);
  for (const Access access : runtime_.accesses(task)) {
    if (access.needs_value()) plans_[device].users.add(task, access.data);
  }
  count_uses(task, device, +1);
}

void DartsPlans::count_uses(TaskId task, Device device, int change) {
  for (const Access access : runtime_.accesses(task)) {
    if (!access.needs_value()) continue;
    const std::uint32_t uses = plans_[device].unfinished_uses[access.data] += change;
    pool_.set_available(access.data, device, uses > 0 || is_present(access.data, device), unlocked_);
  }
}

// An unlocked task reads only what is available already, so planning it unlocks no other.
void DartsPlans::plan_unlocked(Device device) {
  batch_.swap(unlocked_);
  std::ranges::sort(batch_, {}, [&](TaskId task) { return std::pair(~runtime_.priority(task), task); });
  for (const TaskId task : batch_) {
    pool_.remove(task);
    append(task, device, plans_[device].rest);
  }
  batch_.clear();
}

std::optional<TaskId> DartsPlans::take_head(Device device) {
  for (std::deque<Ticket>* list : {&plans_[device].supplied, &plans_[device].rest}) {
    while (!list->empty()) {
      const Ticket ticket = list->front();
      list->pop_front();
      if (!is_current(ticket)) continue;
      placements_[ticket.task].serial = 0;
      plans_[device].users.remove(ticket.task);
      return ticket.task;
    }
  }
  return std::nullopt;
}

std::optional<TaskId> DartsPlans::pull(Device device) {
  if (const auto task = take_head(device)) return task;
  std::optional<TaskId> chosen = plans_[device].has_pulled ? pool_.task_of_best_datum(device) : std::nullopt;
  if (!chosen) chosen = plans_[device].has_pulled ? pool_.leftover_task(device) : pool_.most_urgent_task(device);
  if (!chosen) return std::nullopt;
  plans_[device].has_pulled = true;
  pool_.remove(*chosen);
  append(*chosen, device, plans_[device].rest);
  plan_unlocked(device);
  return take_head(device);
}

void DartsPlans::finish(TaskId task) {
  const Device device = std::exchange(placements_[task].device, kNoId);
  if (device != kNoId) count_uses(task, device, -1);
}

void DartsPlans::copy_changed(DataId data, Device device) {
  pool_.set_available(data, device, plans_[device].unfinished_uses[data] > 0 || is_present(data, device), unlocked_);
  plan_unlocked(device);
}

void DartsPlans::revoke(DataId data, Device device) {
  pool_.recall(data, device);
  std::vector<TaskId> revoked;
  plans_[device].users.for_each(data, [&](TaskId task) { revoked.push_back(task); });
  for (const TaskId task : revoked) {
    placements_[task].serial = 0;
    plans_[device].users.remove(task);
    runtime_.unplan(task);
    finish(task);
  }
  for (const TaskId task : revoked) place(task);
}

}  // namespace dagcast
