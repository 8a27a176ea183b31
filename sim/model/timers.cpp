#include "sim/model/timers.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>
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

/// Takes trees one by one, and joins those of equal rank. The earlier root stays in its place.
class Timers::Forest {
 public:
  Forest(Node* nodes, Tree* trees) : nodes_(nodes), trees_(trees) {}  // NOLINT(*-member-init): see `ranks_`

  [[gnu::always_inline]] void add(Tree tree) {
    std::uint32_t place = count_++;
    for (; (ranks_ >> tree.rank & 1) != 0; ++tree.rank) {
      ranks_ ^= std::uint64_t{1} << tree.rank;
      const std::uint32_t other_place = places_[tree.rank];
      const Tree other = trees_[other_place];
      // Without a branch, which would be mispredicted every other time.
      const std::uint32_t loses = -static_cast<std::uint32_t>(tree.date_s > other.date_s);
      const Index nodes_to_swap = (tree.node ^ other.node) & loses;
      const std::uint32_t places_to_swap = (place ^ other_place) & loses;
      const Index child = other.node ^ nodes_to_swap;
      tree.node ^= nodes_to_swap;
      tree.date_s = std::min(tree.date_s, other.date_s);
      place ^= places_to_swap;
      trees_[other_place ^ places_to_swap].node = kNone;
      nodes_[child].elder_sibling = std::exchange(nodes_[tree.node].last_child, child);
    }
    ranks_ |= std::uint64_t{1} << tree.rank;
    trees_[places_[tree.rank] = place] = tree;
    earliest_ ^= (earliest_ ^ tree.node) & -static_cast<Index>(tree.date_s <= earliest_s_);
    earliest_s_ = std::min(earliest_s_, tree.date_s);
  }

  /// Closes the gaps that the joined trees left, and returns how many remain.
  std::size_t compact() {
    std::size_t kept = 0;
    for (std::uint32_t place = 0; place < count_; ++place) {
      trees_[kept] = trees_[place];
      kept += trees_[kept].node == kNone ? 0 : 1;
    }
    return kept;
  }
  Index earliest() const { return earliest_; }
  double earliest_s() const { return earliest_s_; }

 private:
  Node* nodes_;
  Tree* trees_;
  std::uint32_t count_ = 0;
  std::uint64_t ranks_ = 0;  // a bit for each that has a tree, and so a place
  std::array<std::uint32_t, kRanks> places_;
  Index earliest_ = kNone;
  double earliest_s_ = kNever;
};

// The other roots come first, and then the children of the earliest.
Timer Timers::pop() {
  const Index popped = earliest_;
  free_nodes_.push_back(popped);
  roots_[0].swap(roots_[1]);
  if (const std::size_t room = new_roots_.size() + 2 * kRanks; roots_[0].size() < room) roots_[0].resize(2 * room);
  Forest forest(nodes_.data(), roots_[0].data());
  for (const Tree& tree : std::views::reverse(new_roots_)) {
    if (tree.node != popped) forest.add(tree);
  }
  new_roots_.clear();
  for (const Tree& tree : std::span(roots_[1]).first(root_count_)) {
    if (tree.node != popped) forest.add(tree);
  }
  std::array<Index, kRanks> children;  // NOLINT(*-member-init): `count` says how many are set
  std::uint32_t count = 0;
  for (Index child = nodes_[popped].last_child; child != kNone; child = nodes_[child].elder_sibling)
    children[count++] = child;
  for (std::uint32_t rank = 0; rank < count; ++rank) {
    const Index child = children[count - 1 - rank];
    forest.add({nodes_[child].timer.date_s, child, rank});
  }
  root_count_ = forest.compact();
  earliest_ = forest.earliest();
  next_date_s_ = forest.earliest_s();
  return nodes_[popped].timer;
}

}  // namespace dagcast
