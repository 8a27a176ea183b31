#pragma once

#include <array>
#include <cstdint>
#include <limits>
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
  double next_date_s() const { return next_date_s_; }
  void push(const Timer& timer);
  /// The earliest.
  Timer pop();

 private:
  using Index = std::uint32_t;
  static constexpr Index kNone = UINT32_MAX;
  static constexpr std::size_t kRanks = 33;
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  /// A timer and the binomial tree beneath it, whose children have the ranks from 0 up.
  struct Tree {
    double date_s;
    Index node;
    std::uint32_t rank;
  };
  struct Node {
    Timer timer;
    Index last_child;
    Index elder_sibling;
  };

  class Forest;

  std::vector<Node> nodes_;
  std::vector<Index> free_nodes_;
  /// The first `root_count_`, with at most one of each rank. The other array has room for the next such list.
  std::array<std::vector<Tree>, 2> roots_;
  std::size_t root_count_ = 0;
  std::vector<Tree> new_roots_;  // pushed since the last pop; they precede the others, the newest first
  Index earliest_ = kNone;
  double next_date_s_ = kNever;
};

}  // namespace dagcast
