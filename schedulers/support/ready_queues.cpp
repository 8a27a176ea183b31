#include "schedulers/support/ready_queues.hpp"

namespace dagcast {

ReadyQueues::ReadyQueues(Runtime& runtime, QueueOrder order, bool requests_count_as_loading)
    : runtime_(runtime),
      order_(order),
      requests_count_as_loading_(requests_count_as_loading),
      ranked_users_(runtime.machine().nodes().size()) {
  queues_.reserve(runtime.machine().workers().size());
  while (queues_.size() < runtime.machine().workers().size())
    queues_.push_back({decltype(Queue::levels)(&memory_), {}});
  if (runtime.prices_steps()) lists_.assign(queues_.size(), LinkedQueue(order));
}

void ReadyQueues::add(TaskId task, WorkerId worker) {
  Queue& queue = queues_[worker];
  const std::int32_t priority = runtime_.priority(task);
  Level& level = queue.levels[priority];
  const std::uint32_t slot = entries_.add({task, runtime_.node_of(worker), ++arrivals_, priority, &level});
  (level.first_unranked == kNoId ? level.first_unranked : entries_[level.last_unranked].next_unranked) = slot;
  level.last_unranked = slot;
  if (order_ == QueueOrder::arrival) queue.arrivals.emplace_back(slot, arrivals_);
  if (!lists_.empty()) runtime_.count_steps(lists_[worker].add(item_of(entries_[slot])), worker);
}

ReadyQueues::Lack ReadyQueues::lack_of(DataId data, NodeId node) const {
  const CopyStatus status = runtime_.status(data, node);
  if (status.valid) return {};
  return {true, !(requests_count_as_loading_ ? status.requested : status.loading), !status.allocated};
}

ReadyQueues::Rank ReadyQueues::rank_of(std::uint32_t slot) const {
  const Entry& entry = entries_[slot];
  Rank rank{.arrival = entry.arrival, .slot = slot};
  for (const Access access : runtime_.accesses(entry.task)) {
    const Lack lack = access.mode == AccessMode::reduce ? Lack{} : lack_of(access.data, entry.node);
    if (!lack.is_absent) continue;
    const Bytes bytes = runtime_.size_bytes(access.data);
    if (access.needs_value()) rank.absent_bytes += bytes;
    if (access.needs_value() && lack.is_unrequested) rank.unrequested_bytes += bytes;
    if (lack.is_unallocated) rank.unallocated_bytes += bytes;
  }
  return rank;
}

void ReadyQueues::enter_rank(const Rank& rank) {
  Entry& entry = entries_[rank.slot];
  for (const Access access : runtime_.accesses(entry.task)) {
    if (access.mode == AccessMode::reduce) continue;
    refresh(access.data, entry.node);
    ranked_users_[entry.node].users.add(2 * rank.slot + (access.needs_value() ? 1 : 0), access.data);
  }
  entry.seat = entry.level->ranked.add(rank);
}

// Ranks no further than the first task that is ready, since no younger one can beat it.
ReadyQueues::Rank ReadyQueues::best_of(Level& level) {
  if (!level.ranked.empty() && level.ranked.least().is_ready()) return level.ranked.least();
  while (level.first_unranked != kNoId) {
    const Rank rank = rank_of(level.first_unranked);
    const std::uint32_t next = entries_[level.first_unranked].next_unranked;
    if (rank.is_ready() || (next == kNoId && level.ranked.empty())) return rank;
    enter_rank(rank);
    level.first_unranked = next;
  }
  return level.ranked.least();
}

void ReadyQueues::copy_changed(DataId data, NodeId node) {
  if (ranked_users_[node].users.has_any(data)) stale_.emplace_back(data, node);
}

void ReadyQueues::refresh(DataId data, NodeId node) {
  RankedUsers& ranked = ranked_users_[node];
  const Lack lack = lack_of(data, node);
  const Lack before = std::exchange(ranked.lacks[data], lack);
  if (lack == before) return;
  const Bytes bytes = runtime_.size_bytes(data);
  // Unsigned sums wrap, so a loss is added too.
  const auto gain = [&](bool was, bool is) { return (is ? bytes : 0) - (was ? bytes : 0); };
  const Bytes absent_bytes = gain(before.is_absent, lack.is_absent);
  const Bytes unrequested_bytes = gain(before.is_unrequested, lack.is_unrequested);
  const Bytes unallocated_bytes = gain(before.is_unallocated, lack.is_unallocated);
  const auto shift_rank = [&](std::uint32_t user) {
    const Entry& entry = entries_[user / 2];
    Rank rank = entry.level->ranked[entry.seat];
    rank.absent_bytes += user % 2 * absent_bytes;
    rank.unrequested_bytes += user % 2 * unrequested_bytes;
    rank.unallocated_bytes += unallocated_bytes;
    entry.level->ranked.change(entry.seat, rank);
  };
  // Ties go to the oldest. In these orders, the lead passes once and not from each user to the next.
  if (lack.is_unrequested) {
    ranked.users.for_each_newest_first(data, shift_rank);
  } else {
    ranked.users.for_each(data, shift_rank);
  }
}

void ReadyQueues::refresh_stale() {
  for (const auto& [data, node] : stale_) refresh(data, node);
  stale_.clear();
}

std::optional<TaskId> ReadyQueues::take(WorkerId worker) {
  Queue& queue = queues_[worker];
  if (queue.levels.empty()) return std::nullopt;
  refresh_stale();
  if (order_ == QueueOrder::priority)
    return remove(worker, best_of(queue.levels.begin()->second), queue.levels.begin()->first);

  while (entries_[queue.arrivals.front().first].arrival != queue.arrivals.front().second) queue.arrivals.pop_front();
  const Entry& head = entries_[queue.arrivals.front().first];
  Rank best = best_of(*head.level);
  if (!best.is_ready() || best.arrival != head.arrival) {
    for (auto level = queue.levels.begin(); level->first > head.priority; ++level) {
      best = std::min(best, best_of(level->second));
    }
  }
  return remove(worker, best, head.priority);
}

TaskId ReadyQueues::remove(WorkerId worker, Rank best, std::int32_t head_priority) {
  Queue& queue = queues_[worker];
  const std::uint32_t slot = best.slot;
  Entry& entry = entries_[slot];
  if (!lists_.empty())
    runtime_.count_steps(lists_[worker].take(item_of(entry), best.is_ready(), head_priority), worker);
  Level& level = *entry.level;
  if (entry.seat != kNoId) {
    level.ranked.remove(entry.seat);
    for (const std::uint32_t user : {2 * slot, 2 * slot + 1}) ranked_users_[entry.node].users.remove(user);
  } else {
    level.first_unranked = entry.next_unranked;
  }
  if (level.ranked.empty() && level.first_unranked == kNoId) queue.levels.erase(entry.priority);
  entry.arrival = 0;
  entries_.remove(slot);
  return entry.task;
}

}  // namespace dagcast
