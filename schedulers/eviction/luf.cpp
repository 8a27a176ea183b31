// luf, "least used in the future": among the copies that no prefetched or popped task uses, evicts the one with the
// fewest planned uses, then the least recently used. If such tasks use them all, a prefetch waits, and a fetch takes
// the copy that they need last. The scheduler is asked to reconsider the tasks planned around the victim.
// Gonthier, Marchal and Thibault, "Memory-aware scheduling of tasks sharing data on multiple GPUs with dynamic
// runtime systems", 2022.

#include "schedulers/planning/planned_uses.hpp"

namespace dagcast {
namespace {

class LeastUsedInFuture final : public PlanAwareEviction {
 public:
  using PlanAwareEviction::PlanAwareEviction;

  std::optional<DataId> victim(const Shortage& shortage) override {
    const std::optional<DataId> data = RankedEviction::victim(shortage);
    const bool is_needed = data && use_count(*data, shortage.node, Stage::committed) > 0 &&
                           memory_.runtime().status(*data, shortage.node).valid;
    return is_needed && shortage.is_prefetch ? std::nullopt : data;
  }

  bool revokes_plans() const override { return true; }

 private:
  std::pair<std::int64_t, std::int64_t> rank(DataId data, NodeId node) const override {
    if (const auto order = first_use(data, node, Stage::committed)) return {1, -*order};
    return {0, use_count(data, node, Stage::planned)};
  }
};

}  // namespace

EvictionInfo luf_eviction() {
  return {"luf",
          "least used by the tasks planned on the device; made for darts",
          {},
          [](const MemoryView& memory, const Options& /*options*/) -> std::unique_ptr<EvictionPolicy> {
            return std::make_unique<LeastUsedInFuture>(memory);
          }};
}

}  // namespace dagcast
