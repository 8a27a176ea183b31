#pragma once

#include <utility>
#include <vector>

#include "schedulers/eviction_policy.hpp"
#include "sim/model/agenda.hpp"
#include "sim/model/live_graph.hpp"

namespace dagcast {

/// How far a copy that the scheduler dropped is on its way out.
enum class Departure : std::uint8_t { none, awaits_users, awaits_write_back };

/// One datum in one memory.
struct Copy {
  std::uint32_t pins = 0;
  std::uint32_t holds = 0;
  std::uint32_t requests = 0;       // for its value, unfinished
  std::uint32_t followers = kNoId;  // the requests that wait for it to arrive
  bool valid = false;
  bool allocated = false;
  bool loading = false;
  bool is_protected : 1 = false;
  Departure departure : 2 = Departure::none;

  CopyStatus status() const { return {valid, allocated, loading, requests > 0}; }
  bool is_pinned() const { return (pins | static_cast<std::uint32_t>(is_protected)) != 0; }
  bool is_pinned_or_held() const { return (pins | holds | static_cast<std::uint32_t>(is_protected)) != 0; }
  Protection protection() const {
    return is_pinned() ? Protection::pinned : (holds > 0 ? Protection::held : Protection::none);
  }
};

struct DatumState {
  Bytes size_bytes = 0;
  std::uint32_t valid_copies = 0;
  std::uint32_t transfers = 0;  // under way, or promised to an eviction; a write waits for them
  std::uint32_t writers = 0;    // launched tasks
  bool is_dead = false;         // a temporary after its last use
};

/// Which copies exist and are valid. Every change goes through here, which keeps the totals right and tells the
/// policies.
class CopyTable {
 public:
  struct Totals {
    Bytes used_bytes = 0;
    Bytes pinned_bytes = 0;     // only in a watched memory
    Bytes protected_bytes = 0;  // pinned or held; likewise
  };

  CopyTable(const LiveGraph& graph, Agenda& agenda)
      : graph_(graph),
        agenda_(agenda),
        machine_(graph.scenario().machine),
        memory_count_(graph.scenario().machine.nodes().size()),
        totals_(memory_count_),
        is_watched_(memory_count_) {
    // Room for private copies, which would otherwise double the table as soon as one appears.
    const std::size_t room = graph.data_count() + graph.data_count() / 2;
    copies_.reserve(room * memory_count_);
    data_.reserve(room);
    cover_new_data();
  }

  void attach(EvictionPolicy& eviction, bool records_changes) {
    eviction_ = &eviction;
    records_changes_ = records_changes;
    for (MemoryId memory = 0; memory < memory_count_ && !eviction.reads_copies_when_short(); ++memory) watch(memory);
  }

  /// From now on its pins and holds are added up, and the eviction policy hears of its changes. Neither matters until
  /// the memory is short.
  void watch(MemoryId memory) {
    if (!machine_.evicts(memory) || std::exchange(is_watched_[memory], 1) != 0) return;
    for (DataId data = 0; data < data_.size(); ++data) count_protection(data, memory, Copy(), copy(data, memory));
  }

  void cover_new_data() {
    copies_.resize(graph_.data_count() * memory_count_);
    while (data_.size() < graph_.data_count()) data_.push_back({graph_.size_bytes(static_cast<DataId>(data_.size()))});
  }

  MemoryId memory_count() const { return static_cast<MemoryId>(memory_count_); }
  const Copy& copy(DataId data, MemoryId memory) const { return copies_[data * memory_count_ + memory]; }
  std::uint32_t& followers(DataId data, MemoryId memory) { return copies_[data * memory_count_ + memory].followers; }
  DatumState& datum(DataId data) { return data_[data]; }
  const DatumState& datum(DataId data) const { return data_[data]; }
  const Totals& totals(MemoryId memory) const { return totals_[memory]; }
  bool is_only_copy(DataId data, MemoryId memory) const {
    return copy(data, memory).valid && data_[data].valid_copies == 1;
  }

  template <class Edit>
  void edit(DataId data, MemoryId memory, Edit apply) {
    Copy& target = copies_[data * memory_count_ + memory];
    const Copy before = target;
    apply(target);
    if (before.allocated != target.allocated)
      totals_[memory].used_bytes += target.allocated ? data_[data].size_bytes : -data_[data].size_bytes;
    const bool has_new_status = before.status() != target.status();
    if (has_new_status && records_changes_) agenda_.copy_changed(data, memory);
    if (is_watched_[memory] != 0 && (has_new_status || before.protection() != target.protection())) {
      count_protection(data, memory, before, target);
      eviction_->changed(data, memory);
    }
    if (before.valid != target.valid) count_valid_copy(data, target.valid);
  }

  void touch(DataId data, MemoryId memory) {
    if (machine_.evicts(memory)) eviction_->touched(data, memory);
  }

  /// Makes this the only valid copy.
  void make_owner(DataId data, MemoryId memory) {
    if (!copy(data, memory).valid) edit(data, memory, [](Copy& own) { own.valid = true; });
    for (MemoryId other = 0; data_[data].valid_copies > 1; ++other) {
      if (other != memory && copy(data, other).valid) edit(data, other, [](Copy& stale) { stale.valid = false; });
    }
  }

 private:
  // Unsigned sums wrap, so a loss is added too.
  void count_protection(DataId data, MemoryId memory, const Copy& before, const Copy& after) {
    const Bytes had_bytes = data_[data].size_bytes * static_cast<Bytes>(before.allocated);
    const Bytes has_bytes = data_[data].size_bytes * static_cast<Bytes>(after.allocated);
    const auto gain = [&](bool counted, bool counts) {
      return has_bytes * static_cast<Bytes>(counts) - had_bytes * static_cast<Bytes>(counted);
    };
    totals_[memory].pinned_bytes += gain(before.is_pinned(), after.is_pinned());
    totals_[memory].protected_bytes += gain(before.is_pinned_or_held(), after.is_pinned_or_held());
  }

  // Going from one valid copy to two, or back, changes whether the other one needs a write-back.
  void count_valid_copy(DataId data, bool gained) {
    const std::uint32_t count = data_[data].valid_copies += gained ? 1 : -1;
    if (count != (gained ? 2U : 1U)) return;
    for (MemoryId memory = 0; memory < memory_count_; ++memory) {
      if (is_watched_[memory] != 0 && copy(data, memory).valid) eviction_->changed(data, memory);
    }
  }

  const LiveGraph& graph_;
  Agenda& agenda_;
  const Machine& machine_;
  std::size_t memory_count_;
  std::vector<Copy> copies_;
  std::vector<DatumState> data_;
  std::vector<Totals> totals_;
  std::vector<std::uint8_t> is_watched_;  // by memory
  EvictionPolicy* eviction_ = nullptr;
  bool records_changes_ = false;
};

}  // namespace dagcast
