#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <vector>

#include "core/node_recycler.hpp"
#include "schedulers/eviction_policy.hpp"

namespace dagcast {

/// Each device's evictable copies in the order of a policy's rank, smallest first. Changes are only noted, and sorted
/// in when a victim is wanted, so a run with ample memory pays almost nothing.
class VictimIndex {
 public:
  using Rank = std::array<std::int64_t, 3>;
  struct Candidate {
    Rank rank;
    DataId data;

    auto operator<=>(const Candidate&) const = default;
  };

  VictimIndex(const MemoryView& memory, std::function<Rank(DataId, NodeId)> rank_of);

  /// To be called when the copy's rank, status or protection may have changed.
  void refresh(DataId data, NodeId node) {
    Device& device = devices_[node];
    if (device.was_short) mark_stale(data, device);
  }

  /// The first copy that this shortage may evict, among those whose rank starts with `at_least` or more.
  std::optional<Candidate> first(const Shortage& shortage, std::int64_t at_least = INT64_MIN);

 private:
  using Ranking = std::pmr::set<Candidate>;

  struct Place {
    Ranking::iterator position = {};
    Protection protection = Protection::pinned;  // pinned and absent copies are in no ranking
    bool is_stale = false;
  };
  struct Device {
    std::array<Ranking, 2> rankings;  // by protection
    IdTable<Place> places;
    std::vector<DataId> stale;
    bool was_short = false;  // until then nothing is tracked
  };

  static void mark_stale(DataId data, Device& device);

  const MemoryView& memory_;
  std::function<Rank(DataId, NodeId)> rank_of_;
  NodeRecycler nodes_;
  std::vector<Device> devices_;
};

/// The order in which each device's copies were last touched.
class Recency {
 public:
  explicit Recency(const MemoryView& memory) : stamps_(memory.runtime().machine().nodes().size()) {}

  void touch(DataId data, NodeId node) { stamps_[node][data] = ++clock_; }
  /// Ahead of all that were not demoted.
  void demote(DataId data, NodeId node) { stamps_[node][data] = INT64_MIN / 2 + ++clock_; }
  std::int64_t stamp(DataId data, NodeId node) const { return stamps_[node][data]; }

 private:
  std::vector<IdTable<std::int64_t>> stamps_;
  std::int64_t clock_ = 0;
};

/// A policy that is just a rank. A buffer whose value is stale goes before any other, and ties go to the least
/// recently used, where a "won't use" hint counts as the oldest use.
class RankedEviction : public EvictionPolicy {
 public:
  explicit RankedEviction(const MemoryView& memory);

  std::optional<DataId> victim(const Shortage& shortage) override;
  void touched(DataId data, NodeId node) override;
  void changed(DataId data, NodeId node) final { index_.refresh(data, node); }
  bool reads_copies_when_short() const final { return true; }
  void wont_use(DataId data, NodeId node) override;

 protected:
  /// Smaller goes first. Call `changed` whenever it changes.
  virtual std::pair<std::int64_t, std::int64_t> rank(DataId data, NodeId node) const = 0;

  const MemoryView& memory_;

 private:
  Recency recency_;
  VictimIndex index_;
};

}  // namespace dagcast
