#include "schedulers/support/tournament.hpp"

#include <gtest/gtest.h>

#include <set>

#include "core/random.hpp"

namespace dagcast::test {
namespace {

TEST(Tournament, KeepsTheSameLeastAsASortedSet) {
  using Key = std::pair<std::uint64_t, std::size_t>;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    RandomStream random(seed);
    Tournament<Key> tournament;
    std::set<Key> sorted;
    std::vector<Tournament<Key>::Seat> seats(1 + seed * seed, kNoId);
    for (int step = 0; step < 2000; ++step) {
      const std::size_t owner = random.below(seats.size());
      if (seats[owner] != kNoId) sorted.erase(tournament[seats[owner]]);
      std::optional<Key> key;
      if (random.below(3) > 0) sorted.insert(key.emplace(random.below(50), owner));
      tournament.assign(seats[owner], key);
      ASSERT_EQ(tournament.empty(), sorted.empty());
      ASSERT_TRUE(sorted.empty() || tournament.least() == *sorted.begin()) << "seed " << seed << ", step " << step;
    }
  }
}

}  // namespace
}  // namespace dagcast::test
