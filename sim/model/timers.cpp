#include "sim/model/timers.hpp"

#include <algorithm>
#include <ranges>
#include <span>

namespace dagcast {

/// Takes trees one by one, and joins those of equal rank. The earlier root of two stays in its place.
class Timers::Forest {
 public:
  // NOLINTNEXTLINE(*-member-init): `ranks_` says which entries of the arrays are set
  Forest(Node* nodes, std::uint8_t* ranks_by_place) : nodes_(nodes), ranks_by_place_(ranks_by_place) {}

  // Its choices are masks and not branches, which would be mispredicted every other time.
  [[gnu::always_inline]] void add(Index root, std::uint32_t rank) {
    double date_s = nodes_[root].timer.date_s;
    std::uint32_t place = places_taken_++;
    for (; (ranks_ >> rank & 1) != 0; ++rank) {
      ranks_ ^= std::uint64_t{1} << rank;
      const std::uint32_t loses = -static_cast<std::uint32_t>(date_s > dates_s_[rank]);
      const Index roots_to_swap = (root ^ roots_[rank]) & loses;
      const std::uint32_t places_to_swap = (place ^ places_[rank]) & loses;
      const Index child = roots_[rank] ^ roots_to_swap;
      root ^= roots_to_swap;
      place ^= places_to_swap;
      date_s = std::min(date_s, dates_s_[rank]);
      ranks_by_place_[places_[rank] ^ places_to_swap] = kGap;
      nodes_[child].elder_sibling = std::exchange(nodes_[root].last_child, child);
    }
    ranks_ |= std::uint64_t{1} << rank;
    dates_s_[rank] = date_s;
    roots_[rank] = root;
    places_[rank] = place;
    ranks_by_place_[place] = static_cast<std::uint8_t>(rank);
    earliest_.consider(root, date_s);
  }

  /// In the order of their places. Returns how many there are.
  std::size_t list_roots(std::array<Root, kRanks>& list, Earliest& earliest) {
    roots_[kGap] = kNone;
    dates_s_[kGap] = kNever;
    std::size_t count = 0;
    for (const std::uint8_t rank : std::span(ranks_by_place_, places_taken_)) {
      list[count] = {roots_[rank], rank};
      earliest.consider(roots_[rank], dates_s_[rank]);
      count += rank == kGap ? 0 : 1;
    }
    return count;
  }
  /// In the order in which the trees came, which may break a tie otherwise than that of their places.
  Earliest earliest() const { return earliest_; }

 private:
  // No tree is that large.
  static constexpr std::uint8_t kGap = kRanks - 1;

  Node* nodes_;
  std::uint8_t* ranks_by_place_;
  std::uint32_t places_taken_ = 0;
  std::uint64_t ranks_ = 0;  // a bit for each that has a tree
  std::array<double, kRanks> dates_s_;
  std::array<Index, kRanks> roots_;
  std::array<std::uint32_t, kRanks> places_;
  Earliest earliest_;
};

// The other roots come first, and then the popped one's children.
void Timers::join_roots_without(Index popped) {
  if (const std::size_t places = new_roots_.size() + 2 * kRanks; ranks_by_place_.size() < places)
    ranks_by_place_.resize(2 * places);
  Forest forest(nodes_.data(), ranks_by_place_.data());
  for (const Index root : std::views::reverse(new_roots_)) {
    if (root != popped) forest.add(root, 0);
  }
  for (const Root root : std::span(old_roots_).first(old_root_count_)) {
    if (root.node != popped) forest.add(root.node, root.rank);
  }
  std::array<Index, kRanks> children;  // NOLINT(*-member-init): `count` says how many are set
  std::uint32_t count = 0;
  for (Index child = nodes_[popped].last_child; child != kNone; child = nodes_[child].elder_sibling)
    children[count++] = child;
  for (std::uint32_t rank = 0; rank < count; ++rank) forest.add(children[count - 1 - rank], rank);
  Earliest earliest_listed;
  old_root_count_ = forest.list_roots(old_roots_, earliest_listed);
  earliest_old_root_ = earliest_listed;
  earliest_ = forest.earliest();
}

}  // namespace dagcast
