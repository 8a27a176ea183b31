#include "sim/model/starpu/slab_pool.hpp"

#include <gtest/gtest.h>

#include "core/random.hpp"

namespace dagcast {
namespace {

// With a largest buffer of 256 bytes, an address counts bytes.
TEST(SlabPool, BuffersNeverOverlapAndSlabsComeBackWhole) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    RandomStream random(seed);
    SlabPool pool(256);
    std::map<SlabPool::Address, Bytes> live;
    int slabs = 0;
    for (int step = 0; step < 500; ++step) {
      if (!live.empty() && random.below(5) < 2) {
        const auto buffer = live.extract(std::next(live.begin(), random.below(live.size())));
        pool.give_back(buffer.key(), buffer.mapped());
        continue;
      }
      const Bytes bytes = 1 + random.below(256);
      if (!pool.has_gap_for(bytes)) {
        pool.add_slab();
        ++slabs;
      }
      ASSERT_TRUE(live.emplace(pool.take(bytes), bytes).second);
      Bytes end = 0;
      for (const auto& [address, size] : live) {
        ASSERT_GE(address, std::exchange(end, address + size));
        ASSERT_EQ(address / pool.slab_bytes(), (end - 1) / pool.slab_bytes());
      }
    }
    for (const auto& [address, bytes] : live) pool.give_back(address, bytes);
    EXPECT_EQ(pool.empty_slabs(), slabs);
  }
}

}  // namespace
}  // namespace dagcast
