#pragma once

#include <vector>

#include "core/graph/task_graph.hpp"
#include "sim/result.hpp"
#include "sim/traces/trace.hpp"

namespace dagcast {

/// Counts the loads of data into memories that had evicted them.
class ReloadCounts {
 public:
  void on_buffer(const Trace::BufferEvent& event) {
    using Kind = Trace::BufferEvent::Kind;
    if (event.kind == Kind::evicted) was_evicted_[event.memory][event.data] = 1;
    if (event.kind == Kind::freed) take_mark(event.memory, event.data);
  }
  /// `origin` is the graph's datum for which `data` stands. One of the warm-up is not counted.
  void on_load(const Trace::Transfer& load, DataId origin, bool is_counted) {
    if (!take_mark(load.target, load.data) || !is_counted || origin == kNoId) return;
    ++totals_[origin].count;
    totals_[origin].bytes += load.bytes;
  }
  void start_clock() { totals_ = {}; }

  /// Adds these to `kinds`.
  void add_to(std::vector<Reloads>& kinds, const TaskGraph& graph) const;

 private:
  struct Total {
    std::uint64_t count = 0;
    Bytes bytes = 0;
  };

  bool take_mark(MemoryId memory, DataId data) {
    if (std::as_const(was_evicted_)[memory][data] == 0) return false;
    was_evicted_[memory][data] = 0;
    return true;
  }

  IdTable<IdTable<std::uint8_t>> was_evicted_;  // by memory, then by datum
  IdTable<Total> totals_;                       // by origin
};

}  // namespace dagcast
