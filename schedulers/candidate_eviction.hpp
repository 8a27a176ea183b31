#pragma once

#include <list>
#include <unordered_map>

#include "schedulers/eviction_policy.hpp"

namespace dagcast {

/// An eviction policy that is handed a list to choose from. Each choice costs a pass over the memory's copies.
class CandidateEviction : public EvictionPolicy {
 public:
  explicit CandidateEviction(const MemoryView& memory);

  /// One of the `candidates`, which are all the copies that may leave, the least recently used first. Never empty.
  virtual DataId choose(const Shortage& shortage, std::span<const DataId> candidates) = 0;

  std::optional<DataId> victim(const Shortage& shortage) final;
  /// An override must call this.
  void touched(DataId data, NodeId node) override;

 protected:
  const MemoryView& memory() const { return memory_; }

 private:
  struct Recency {
    std::list<DataId> oldest_first;
    std::unordered_map<DataId, std::list<DataId>::iterator> places;
  };

  const MemoryView& memory_;
  std::vector<Recency> nodes_;
};

}  // namespace dagcast
