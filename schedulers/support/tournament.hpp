#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/ids.hpp"

namespace dagcast {

/// Keeps the least of many distinct keys, in flat arrays. A change costs as many steps as the rounds that it decides,
/// so it is mostly far cheaper than in a heap or a set.
template <class Key>
class Tournament {
 public:
  using Seat = std::uint32_t;

  bool empty() const { return winners_.empty() || winners_[1] == kNoId; }
  const Key& least() const { return keys_[winners_[1]]; }
  const Key& operator[](Seat seat) const { return keys_[seat]; }

  /// The seat is the key's until it is removed.
  Seat add(const Key& key) {
    if (free_seats_.empty()) grow();
    const Seat seat = free_seats_.back();
    free_seats_.pop_back();
    winners_[keys_.size() + seat] = seat;
    change(seat, key);
    return seat;
  }

  void change(Seat seat, const Key& key) {
    keys_[seat] = key;
    replay(seat);
  }

  void remove(Seat seat) {
    winners_[keys_.size() + seat] = kNoId;
    free_seats_.push_back(seat);
    replay(seat);
  }

  /// Adds, changes or removes, for a seat that is kNoId while its owner has no key.
  void assign(Seat& seat, const std::optional<Key>& key) {
    if (key && seat == kNoId) {
      seat = add(*key);
    } else if (key) {
      change(seat, *key);
    } else if (seat != kNoId) {
      remove(std::exchange(seat, kNoId));
    }
  }

 private:
  Seat play(std::size_t match) const {
    const Seat left = winners_[2 * match];
    const Seat right = winners_[2 * match + 1];
    return left == kNoId || (right != kNoId && keys_[right] < keys_[left]) ? right : left;
  }

  void replay(Seat seat) {
    for (std::size_t match = (keys_.size() + seat) / 2; match > 0; match /= 2) {
      const Seat winner = play(match);
      if (winner == winners_[match] && winner != seat) return;
      winners_[match] = winner;
    }
  }

  // Every seat is taken.
  void grow() {
    const auto taken = static_cast<Seat>(keys_.size());
    keys_.resize(std::max<Seat>(4, 2 * taken));
    winners_.assign(2 * keys_.size(), kNoId);
    for (Seat seat = 0; seat < taken; ++seat) winners_[keys_.size() + seat] = seat;
    for (std::size_t match = keys_.size() - 1; match > 0; --match) winners_[match] = play(match);
    for (auto seat = static_cast<Seat>(keys_.size()); seat-- > taken;) free_seats_.push_back(seat);
  }

  std::vector<Key> keys_;      // by seat
  std::vector<Seat> winners_;  // a binary tree from index 1, whose leaves are the seats; kNoId where all are free
  std::vector<Seat> free_seats_;
};

}  // namespace dagcast
