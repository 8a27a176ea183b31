#include "sim/model/memory/memory_claims.hpp"

#include <algorithm>

namespace dagcast {

MemoryClaims::MemoryClaims(const LiveGraph& graph) : graph_(graph) {
  const Machine& machine = graph.scenario().machine;
  const bool communicates = std::ranges::any_of(graph.scenario().graph.operations(), &Operation::is_communication);
  for (MemoryId memory = 0; memory < machine.nodes().size(); ++memory)
    states_.push_back(
        {machine.evicts(memory) && (memory == kHostRam || communicates), machine.nodes()[memory].capacity_bytes});
}

bool MemoryClaims::try_claim(State& memory, std::span<const Access> accesses) const {
  Bytes new_bytes = 0;
  for (const Access access : accesses)
    new_bytes += memory.claims.contains(access.data) ? 0 : graph_.size_bytes(access.data);
  if (new_bytes > memory.free_bytes) return false;
  memory.free_bytes -= new_bytes;
  for (const Access access : accesses) ++memory.claims[access.data];
  return true;
}

bool MemoryClaims::admit(MemoryId memory, const Claim& claim) {
  if (states_[memory].waiting.empty() && try_claim(states_[memory], claim.accesses)) return true;
  states_[memory].waiting.push_back(claim);
  return false;
}

void MemoryClaims::release(MemoryId memory, std::span<const Access> accesses) {
  for (const Access access : accesses) {
    const auto claim = states_[memory].claims.find(access.data);
    if (--claim->second > 0) continue;
    states_[memory].claims.erase(claim);
    states_[memory].free_bytes += graph_.size_bytes(access.data);
  }
}

std::optional<MemoryClaims::Claim> MemoryClaims::next(MemoryId memory) {
  std::deque<Claim>& waiting = states_[memory].waiting;
  if (waiting.empty() || !try_claim(states_[memory], waiting.front().accesses)) return std::nullopt;
  const Claim claim = waiting.front();
  waiting.pop_front();
  return claim;
}

}  // namespace dagcast
