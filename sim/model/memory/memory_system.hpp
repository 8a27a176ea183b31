#pragma once

#include "sim/model/memory/coherence.hpp"

namespace dagcast {

/// The parts that hold one node's data, for those that move them.
struct MemorySystem {
  const LiveGraph& graph;
  const Machine& machine;
  const DriverHabits& habits;
  CopyTable& copies;
  Allocator& allocator;
  Memories& memories;
  Coherence& coherence;
};

}  // namespace dagcast
