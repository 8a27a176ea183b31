#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace dagcast {

class Clock;

/// `handler(target, argument)` runs as an event of the clock.
struct Timer {
  double date_s;
  Clock* clock;
  void (*handler)(void* target, std::uint32_t argument);
  void* target;
  std::uint32_t argument;
};

/// A Fibonacci heap in flat arrays. Which of two timers of the same date comes first decides races for a task, and so
/// whole schedules. This heap gives them in the same order as SimGrid's own timers would, and any other would not.
class Timers {
 public:
  double next_date_s() const { return earliest_.date_s; }

  void push(const Timer& timer) {
    if (first_free_ == kNone) {
      first_free_ = static_cast<Index>(nodes_.size());
      nodes_.push_back({timer, kNone, kNone});
    }
    const Index node = std::exchange(first_free_, nodes_[first_free_].elder_sibling);
    nodes_[node] = {timer, kNone, kNone};
    new_roots_.push_back(node);
    if (timer.date_s < earliest_.date_s) earliest_ = {timer.date_s, node};
  }

  /// The earliest.
  Timer pop() {
    const Index popped = earliest_.node;
    // A timer that comes and goes by itself leaves the heap as it was.
    if (new_roots_.size() == 1 && new_roots_.front() == popped) {
      earliest_ = earliest_old_root_;
    } else {
      join_roots_without(popped);
    }
    new_roots_.clear();
    nodes_[popped].elder_sibling = std::exchange(first_free_, popped);
    return nodes_[popped].timer;
  }

 private:
  using Index = std::uint32_t;
  static constexpr Index kNone = UINT32_MAX;
  static constexpr std::size_t kRanks = 33;
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  /// A timer and the binomial tree beneath it, whose children have the ranks from 0 up.
  struct Node {
    Timer timer;
    Index last_child;
    Index elder_sibling;  // in a free node, the next free one
  };
  struct Root {
    Index node;
    std::uint32_t rank;
  };
  struct Earliest {
    double date_s = kNever;
    Index node = kNone;

    /// The last of equals wins.
    void consider(Index other, double other_s) {
      node ^= (node ^ other) & -static_cast<Index>(other_s <= date_s);
      date_s = std::min(date_s, other_s);
    }
  };
  class Forest;

  void join_roots_without(Index popped);

  std::vector<Node> nodes_;
  Index first_free_ = kNone;
  std::array<Root, kRanks> old_roots_{};  // at most one of each rank
  std::size_t old_root_count_ = 0;
  std::vector<Index> new_roots_;  // pushed since the last pop; they precede the others, the newest first
  std::vector<std::uint8_t> ranks_by_place_;
  Earliest earliest_;
  Earliest earliest_old_root_;
};

}  // namespace dagcast
