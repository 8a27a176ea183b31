#include "sim/model/timers.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace dagcast {

void Timers::push(const Timer& timer) {
  if (free_nodes_.empty()) {
    free_nodes_.push_back(static_cast<Index>(nodes_.size()));
    nodes_.emplace_back();
  }
  const Index node = free_nodes_.back();
  free_nodes_.pop_back();
  nodes_[node] = {timer, kNone, kNone};
  new_roots_.push_back({timer.date_s, node, 0});
  if (timer.date_s >= next_date_s_) return;
  earliest_ = node;
  next_date_s_ = timer.date_s;
}

Timer Timers::pop() {
  const Node popped = nodes_[earliest_];
  free_nodes_.push_back(earliest_);
  merge_equal_ranks();
  return popped.timer;
}

// Over the roots without the earliest, and then over its children.
void Timers::merge_equal_ranks() {
  const Index popped = std::exchange(earliest_, kNone);
  next_date_s_ = kNever;
  constexpr std::size_t kRanks = 33;
  std::array<std::uint32_t, kRanks> places;  // NOLINT(*-member-init): `ranks` says which are set
  std::uint64_t ranks = 0;
  merged_.clear();
  const auto add = [&](Tree tree) {
    auto place = static_cast<std::uint32_t>(merged_.size());
    merged_.push_back(tree);
    for (; (ranks >> tree.rank & 1) != 0; ++tree.rank) {
      ranks ^= std::uint64_t{1} << tree.rank;
      std::uint32_t other_place = places[tree.rank];
      Tree other = merged_[other_place];
      if (tree.date_s > other.date_s) {
        std::swap(tree, other);
        std::swap(place, other_place);
      }
      nodes_[other.node].elder_sibling = std::exchange(nodes_[tree.node].last_child, other.node);
      merged_[other_place].node = kNone;
    }
    ranks |= std::uint64_t{1} << tree.rank;
    merged_[places[tree.rank] = place] = tree;
    if (tree.date_s > next_date_s_) return;
    earliest_ = tree.node;
    next_date_s_ = tree.date_s;
  };
  for (auto tree = new_roots_.rbegin(); tree != new_roots_.rend(); ++tree) {
    if (tree->node != popped) add(*tree);
  }
  new_roots_.clear();
  for (const Tree& tree : roots_) {
    if (tree.node != popped && tree.node != kNone) add(tree);
  }
  std::array<Index, kRanks> children;  // NOLINT(*-member-init)
  std::uint32_t count = 0;
  for (Index child = nodes_[popped].last_child; child != kNone; child = nodes_[child].elder_sibling)
    children[count++] = child;
  for (std::uint32_t rank = 0; rank < count; ++rank) {
    const Index child = children[count - 1 - rank];
    add({nodes_[child].timer.date_s, child, rank});
  }
  roots_.swap(merged_);
}

}  // namespace dagcast
