#pragma once

#include <iosfwd>
#include <span>
#include <vector>

#include "core/graph/collective.hpp"

namespace dagcast {

class Field;

/// How a library such as NCCL runs one collective on so many ranks. A rank that sends V bytes over links that allow a
/// bandwidth B takes latency + (V + sqrt(V x ramp)) / (efficiency x B), which is the form of a pipeline with its best
/// chunks.
struct CollectiveCurve {
  Collective::Kind kind = Collective::Kind::all_reduce;
  std::uint32_t ranks = 2;
  std::uint32_t nodes = 1;
  double latency_s = 0;
  double efficiency = 1;
  Bytes ramp_bytes = 0;
};

/// The curve of the same kind with the nearest ranks, or else of another kind. Null if there is none.
const CollectiveCurve* nearest_curve(std::span<const CollectiveCurve> curves, Collective::Kind kind, std::size_t ranks,
                                     bool spans_nodes);

std::vector<CollectiveCurve> read_collective_curves(const Field& list);
void write_collective_curves(std::ostream& out, std::span<const CollectiveCurve> curves);

}  // namespace dagcast
