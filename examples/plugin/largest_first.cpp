// largest-first: evicts the largest copy that needs no write-back, or else the largest; a tie goes to the least
// recently used.

#include "schedulers/plugin.hpp"

namespace {

using namespace dagcast;

class LargestFirst final : public CandidateEviction {
 public:
  using CandidateEviction::CandidateEviction;

  DataId choose(const Shortage& shortage, std::span<const DataId> candidates) override {
    return std::ranges::max(candidates, {}, [&](DataId data) {
      return std::pair(!memory().is_only_copy(data, shortage.node), memory().runtime().size_bytes(data));
    });
  }
};

}  // namespace

DAGCAST_PLUGIN(plugin) { plugin.add_eviction<LargestFirst>("largest-first", "the largest clean copy"); }
