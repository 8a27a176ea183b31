#pragma once

#include <span>
#include <vector>

#include "platforms/machine.hpp"

namespace dagcast {

/// How a collective's bytes go through a machine. Each rank sends on at most one way within its node, and on one to the
/// next node. All of them carry at once, as the chunks of NCCL's rings do.
struct CollectiveRoutes {
  /// One flow. Within a node its ends are memories, and across nodes they are cards.
  struct Leg {
    enum class Kind : std::uint8_t { within_node, across_nodes, host_cores };

    Kind kind;
    Machine::Seat source;
    Machine::Seat target;
    double share;  // of the collective's size
    double efficiency = 1;
    /// Its target is not simulated. The source receives as much from another like rank, so the flow enters its own
    /// port.
    bool turns_back = false;
  };

  std::vector<Leg> legs;
  double latency_s = 0;
  double ramp_bytes = 0;     // of the collective's size
  double counted_share = 1;  // the ranks at the end of a chain or a tree send less than their legs allow for

  /// The bytes that take as long on the leg at its full bandwidth.
  double wire_bytes(const Leg& leg, Bytes size_bytes) const;
};

/// `seats` are the machine's. Of like ranks, only the first gets legs.
CollectiveRoutes route_collective(const Machine& machine, std::span<const Machine::Seat> seats, const Collective& call,
                                  const RankGroup& group, std::uint32_t like_ranks = 1);

/// The time for each byte of the collective's size on the wire that it loads most, at an efficiency of 100%.
double bottleneck_s_per_byte(const Machine& machine, const CollectiveRoutes& routes);

/// The card of a seat, numbered through the whole cluster.
std::uint32_t card_at(const Machine& cluster, Machine::Seat seat);

}  // namespace dagcast
