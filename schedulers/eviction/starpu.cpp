// starpu: StarPU 1.4's built-in rule, which is not plain LRU. It takes over the least recently used buffer of exactly
// the wanted size that needs no write-back, however recent. Failing that, it evicts from the old end until twice the
// wanted size is free. Stale buffers get no preference, and a "won't use" hint does not make a copy the next victim.

#include "schedulers/support/victim_index.hpp"

namespace dagcast {
namespace {

constexpr Bytes kReclaimFactor = 2;

class StarpuEviction final : public EvictionPolicy {
 public:
  explicit StarpuEviction(const MemoryView& memory)
      : recency_(memory),
        by_age_(memory,
                [this](DataId data, NodeId node) {
                  return VictimIndex::Rank{0, recency_.stamp(data, node), 0};
                }),
        by_size_(memory, [this, &memory](DataId data, NodeId node) {
          const auto bytes = static_cast<std::int64_t>(memory.runtime().size_bytes(data));
          return VictimIndex::Rank{memory.is_only_copy(data, node) ? -1 : bytes, recency_.stamp(data, node), 0};
        }) {}

  std::optional<DataId> victim(const Shortage& shortage) override {
    if (shortage.chosen_bytes == 0) {
      const auto wanted = static_cast<std::int64_t>(shortage.wanted_bytes);
      const auto twin = by_size_.first(shortage, wanted);
      is_reclaiming_ = !twin || twin->rank[0] != wanted;
      if (!is_reclaiming_) return twin->data;
    }
    const auto oldest = by_age_.first(shortage);
    return oldest ? std::optional(oldest->data) : std::nullopt;
  }

  bool evicts_more(const Shortage& shortage) const override {
    return (is_reclaiming_ || shortage.chosen_bytes == 0) &&
           shortage.spare_bytes + shortage.chosen_bytes < kReclaimFactor * shortage.wanted_bytes;
  }

  void touched(DataId data, NodeId node) override {
    recency_.touch(data, node);
    changed(data, node);
  }

  bool reads_copies_when_short() const override { return true; }

  void changed(DataId data, NodeId node) override {
    by_age_.refresh(data, node);
    by_size_.refresh(data, node);
  }

 private:
  Recency recency_;
  VictimIndex by_age_;
  VictimIndex by_size_;
  bool is_reclaiming_ = false;
};

}  // namespace

EvictionInfo starpu_eviction() {
  return {"starpu",
          "StarPU's own: an old clean buffer of the same size, or else twice the size by age",
          {},
          [](const MemoryView& memory, const Options& /*options*/) -> std::unique_ptr<EvictionPolicy> {
            return std::make_unique<StarpuEviction>(memory);
          }};
}

}  // namespace dagcast
