#pragma once

#include <deque>
#include <unordered_map>

#include "sim/model/live_graph.hpp"

namespace dagcast {

/// Two tasks that each pin some of their data could fill a memory and wait for each other. So where several may fetch
/// into one that evicts, each first claims room for all of its data, in turn.
class MemoryClaims {
 public:
  struct Claim {
    std::span<const Access> accesses;
    std::int32_t priority;
    std::uint32_t client;
  };

  explicit MemoryClaims(const LiveGraph& graph);

  bool guards(MemoryId memory) const { return states_[memory].is_guarded; }
  /// False if the claim has to wait, for `next`.
  bool admit(MemoryId memory, const Claim& claim);
  void release(MemoryId memory, std::span<const Access> accesses);
  /// Admits the oldest waiting claim, if there is room for it now.
  std::optional<Claim> next(MemoryId memory);

 private:
  struct State {
    bool is_guarded;
    Bytes free_bytes;
    std::unordered_map<DataId, std::uint32_t> claims = {};
    std::deque<Claim> waiting = {};
  };

  bool try_claim(State& memory, std::span<const Access> accesses) const;

  const LiveGraph& graph_;
  std::vector<State> states_;
};

}  // namespace dagcast
