#include "schedulers/candidate_eviction.hpp"

namespace dagcast {

CandidateEviction::CandidateEviction(const MemoryView& memory)
    : memory_(memory), nodes_(memory.runtime().machine().nodes().size()) {}

void CandidateEviction::touched(DataId data, NodeId node) {
  Recency& recency = nodes_[node];
  const auto [place, is_new] = recency.places.try_emplace(data);
  if (!is_new) recency.oldest_first.erase(place->second);
  place->second = recency.oldest_first.insert(recency.oldest_first.end(), data);
}

std::optional<DataId> CandidateEviction::victim(const Shortage& shortage) {
  Recency& recency = nodes_[shortage.node];
  const Protection strongest = shortage.is_prefetch ? Protection::none : Protection::held;
  std::vector<DataId> candidates;
  recency.oldest_first.remove_if([&](DataId data) {
    if (!memory_.runtime().status(data, shortage.node).allocated) return recency.places.erase(data) > 0;
    if (memory_.protection(data, shortage.node) <= strongest) candidates.push_back(data);
    return false;
  });
  return candidates.empty() ? std::nullopt : std::optional(choose(shortage, candidates));
}

}  // namespace dagcast
