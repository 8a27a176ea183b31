#pragma once

#include <deque>
#include <map>
#include <vector>

#include "core/node_recycler.hpp"
#include "schedulers/runtime.hpp"
#include "schedulers/support/data_users.hpp"
#include "schedulers/support/linked_queue.hpp"
#include "schedulers/support/tournament.hpp"

namespace dagcast {

/// A queue per worker, from which it takes the task whose data are most nearly there.
///
/// The candidates are the tasks whose priority is at least that of the queue's head. The best has the fewest bytes
/// left to read, then the fewest of those not yet on their way, then the fewest without a buffer, then is the oldest.
///
/// A task whose data are all there needs no ranking, and most are such by the time they reach the head. So tasks are
/// ranked only once the oldest candidate has been found wanting, and stay ranked through `copy_changed`.
class ReadyQueues {
 public:
  ReadyQueues(Runtime& runtime, QueueOrder order, bool requests_count_as_loading);

  void add(TaskId task, WorkerId worker);
  std::optional<TaskId> take(WorkerId worker);
  void copy_changed(DataId data, NodeId node);

 private:
  struct Rank {
    Bytes absent_bytes = 0;
    Bytes unrequested_bytes = 0;
    Bytes unallocated_bytes = 0;
    std::uint32_t arrival = 0;
    std::uint32_t slot = 0;

    auto operator<=>(const Rank&) const = default;
    bool is_ready() const { return absent_bytes == 0 && unallocated_bytes == 0; }
  };

  /// The tasks of one priority. All the ranked ones are older than the rest.
  struct Level {
    Tournament<Rank> ranked;
    std::uint32_t first_unranked = kNoId;
    std::uint32_t last_unranked = kNoId;
  };

  struct Entry {
    TaskId task;
    NodeId node;
    std::uint32_t arrival;
    std::int32_t priority;
    Level* level;
    std::uint32_t next_unranked = kNoId;
    Tournament<Rank>::Seat seat = kNoId;  // once it is ranked
  };

  /// What a datum adds to the ranks of its users on one node.
  struct Lack {
    bool is_absent : 1 = false;
    bool is_unrequested : 1 = false;
    bool is_unallocated : 1 = false;

    bool operator==(const Lack&) const = default;
  };
  struct RankedUsers {
    DataUsers users;      // each is twice an entry's slot, plus one if it needs the value
    IdTable<Lack> lacks;  // as the ranks have them
  };

  struct Queue {
    std::pmr::map<std::int32_t, Level, std::greater<>> levels;
    std::deque<std::pair<std::uint32_t, std::uint32_t>> arrivals;  // slot and arrival; some have left already
  };

  Lack lack_of(DataId data, NodeId node) const;
  Rank rank_of(std::uint32_t slot) const;
  void enter_rank(const Rank& rank);
  void refresh(DataId data, NodeId node);
  Rank best_of(Level& level);
  void refresh_stale();
  LinkedQueue::Item item_of(const Entry& entry) const {
    return {entry.priority, entry.arrival, runtime_.accesses(entry.task).size()};
  }
  TaskId remove(WorkerId worker, Rank best, std::int32_t head_priority);

  Runtime& runtime_;
  QueueOrder order_;
  bool requests_count_as_loading_;
  NodeRecycler memory_;
  std::vector<Queue> queues_;
  std::vector<LinkedQueue> lists_;  // by worker; none where steps take no time
  SlotPool<Entry> entries_;
  std::vector<RankedUsers> ranked_users_;  // by node
  std::vector<std::pair<DataId, NodeId>> stale_;
  std::uint32_t arrivals_ = 0;
};

}  // namespace dagcast
