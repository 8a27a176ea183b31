#include "platforms/collective_routes.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace dagcast {
namespace {

using Seat = Machine::Seat;
using Leg = CollectiveRoutes::Leg;
using Kind = Collective::Kind;

class Router {
 public:
  Router(const Machine& machine, const Collective& call) : machine_(machine), call_(call) {
    if (call_.kind == Kind::receive) call_.kind = Kind::send;
  }

  CollectiveRoutes with_host(Seat seat) && {
    if (call_.kind == Kind::host_update) {
      routes_.legs.push_back({Leg::Kind::host_cores, seat, seat, 1});
    } else {
      const Seat host{seat.node};
      routes_.latency_s = call_.kind == Kind::upload ? add_within_node(host, seat, 1) : add_within_node(seat, host, 1);
    }
    return std::move(routes_);
  }

  CollectiveRoutes between_ranks(std::span<const Seat> seats, const RankGroup& group, std::uint32_t like_ranks) && {
    seat_members(seats, group, like_ranks);
    if (ranks_ < 2) return {};
    const double sent = sent_share(call_, ranks_);
    choose_curve(sent);
    double step_latencies_s = 0;
    double senders = 0;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      for (std::size_t place = 0; place < nodes_[node].size(); ++place) {
        if (!nodes_[node][place].sends) continue;
        step_latencies_s += add_legs(node, place, sent);
        ++senders;
      }
    }
    routes_.latency_s = step_count(call_, ranks_) * step_latencies_s / senders;
    if (curve_ != nullptr && (curve_->nodes > 1) == (nodes_.size() > 1))
      routes_.latency_s = curve_->latency_s * steps_factor_;
    if (call_.uses_tree || call_.kind == Kind::broadcast)
      routes_.counted_share = (call_.uses_tree ? 2 : 1) * (ranks_ - 1) / ranks_ / sent;
    return std::move(routes_);
  }

 private:
  struct Member {
    Seat seat;
    bool is_like;  // so another rank stands for it
    bool sends;
  };

  // Ranks that share a memory have nothing to send to each other.
  void seat_members(std::span<const Seat> seats, const RankGroup& group, std::uint32_t like_ranks) {
    std::map<ClusterNodeId, std::size_t> places;
    std::set<std::pair<ClusterNodeId, MemoryId>> taken;
    for (const std::uint32_t rank : group) {
      const Seat seat = seats[rank % seats.size()];
      if (!taken.emplace(seat.node, seat.memory).second) continue;
      const auto [place, is_new] = places.try_emplace(seat.node, nodes_.size());
      if (is_new) nodes_.emplace_back();
      const bool is_like = rank % like_ranks != 0;
      nodes_[place->second].push_back({seat, is_like, !is_like && (call_.kind != Kind::send || ranks_ == 0)});
      ++ranks_;
    }
  }

  // Without a curve for several nodes, that of one node serves for the steps within a node.
  void choose_curve(double sent) {
    const Seat first = nodes_.front().front().seat;
    if (first.worker == kNoId) return;
    const std::vector<CollectiveCurve>& curves = machine_.node(first.node).group_of(first.worker).collectives;
    curve_ = nearest_curve(curves, call_.kind, static_cast<std::size_t>(ranks_), nodes_.size() > 1);
    if (curve_ == nullptr && nodes_.front().size() > 1)
      curve_ = nearest_curve(curves, call_.kind, nodes_.front().size(), false);
    if (curve_ == nullptr) return;
    // NCCL takes a tree for small sizes where that is quicker, so the curve's latency serves for either.
    const double own_steps = step_count({curve_->kind, call_.uses_tree}, curve_->ranks);
    step_latency_s_ = curve_->latency_s / own_steps;
    steps_factor_ = std::max(1.0, step_count(call_, ranks_) / own_steps);
    routes_.ramp_bytes = static_cast<double>(curve_->ramp_bytes) * steps_factor_ / sent;
  }

  // A ring leaves a node once. With a ring for each of its k ranks, each of them sends 1/k of its bytes to the next
  // node. Returns the mean latency of the rank's steps.
  double add_legs(std::size_t node, std::size_t place, double sent) {
    const std::vector<Member>& own = nodes_[node];
    const auto local = static_cast<double>(own.size());
    double outward = call_.kind == Kind::all_to_all ? (ranks_ - local) / (ranks_ - 1) : 1 / local;
    if (nodes_.size() == 1) outward = 0;
    const double outward_steps =
        call_.uses_tree ? step_count(call_, static_cast<double>(nodes_.size())) / step_count(call_, ranks_) : outward;
    const Seat seat = own[place].seat;
    double latency_s = 0;
    if (own.size() > 1) {
      const std::size_t first = routes_.legs.size();
      const Member& next = own[(place + 1) % own.size()];
      const double link_s = add_within_node(seat, next.seat, sent * (1 - outward));
      const bool is_switched =
          seat.worker != kNoId && machine_.node(seat.node).group_of(seat.worker).peer_link_is_switched;
      routes_.legs.back().turns_back = next.is_like && is_switched;
      latency_s += (1 - outward_steps) * (curve_ != nullptr ? step_latency_s_ : link_s);
      // Where each pair has a cable, an all-to-all uses them all.
      const bool has_cables =
          routes_.legs.size() == first + 1 && seat.worker != kNoId && curve_ == nullptr && !is_switched;
      if (call_.kind == Kind::all_to_all && has_cables) routes_.legs.back().efficiency = local - 1;
    }
    if (outward > 0) {
      const std::vector<Member>& next_node = nodes_[(node + 1) % nodes_.size()];
      const Member& next = next_node[place % next_node.size()];
      latency_s += outward_steps * add_across_nodes(seat, next.seat, sent * outward);
      routes_.legs.back().turns_back = next.is_like;
    }
    return latency_s;
  }

  // This and the next return the latency.
  double add_within_node(Seat source, Seat target, double share) {
    if (source.memory == target.memory) return 0;
    const Machine& node = machine_.node(source.node);
    const RouteId route = node.direct_route(source.memory, target.memory);
    if (route == kNoId)
      return add_within_node(source, {source.node}, share) + add_within_node({source.node}, target, share);
    routes_.legs.push_back({Leg::Kind::within_node, source, target, share, curve_ != nullptr ? curve_->efficiency : 1});
    return node.routes()[route].link.latency_s;
  }

  double add_across_nodes(Seat source, Seat target, double share) {
    const Network& network = machine_.platform().cluster.network.value();
    double latency_s = network.latency_between_s(card_at(machine_, source), card_at(machine_, target));
    Leg leg{Leg::Kind::across_nodes, source, target, share,
            curve_ != nullptr && curve_->nodes > 1 ? curve_->efficiency : 1};
    if (!network.is_gpu_direct) {
      // In a ring, a rank receives as much as it sends. The next node may not be simulated.
      const Seat receiver = call_.kind == Kind::send ? target : source;
      latency_s += add_within_node(source, {source.node}, share) + add_within_node({receiver.node}, receiver, share);
      leg.source.memory = leg.target.memory = kHostRam;
    }
    routes_.legs.push_back(leg);
    return latency_s;
  }

  const Machine& machine_;
  Collective call_;
  std::vector<std::vector<Member>> nodes_;
  double ranks_ = 0;
  const CollectiveCurve* curve_ = nullptr;
  double step_latency_s_ = 0;
  double steps_factor_ = 1;  // by which the ring is longer than the curve's
  CollectiveRoutes routes_;
};

}  // namespace

double CollectiveRoutes::wire_bytes(const Leg& leg, Bytes size_bytes) const {
  const auto bytes = static_cast<double>(size_bytes);
  return (bytes + std::sqrt(bytes * ramp_bytes)) * leg.share / leg.efficiency;
}

CollectiveRoutes route_collective(const Machine& machine, std::span<const Seat> seats, const Collective& call,
                                  const RankGroup& group, std::uint32_t like_ranks) {
  if (call.is_with_host()) return Router(machine, call).with_host(seats[group.front() % seats.size()]);
  return Router(machine, call).between_ranks(seats, group, like_ranks);
}

double bottleneck_s_per_byte(const Machine& machine, const CollectiveRoutes& routes) {
  enum class Wire : std::uint8_t { route, bus, card };
  std::map<std::tuple<Wire, ClusterNodeId, std::uint32_t>, double> loads_s;
  for (const Leg& leg : routes.legs) {
    const Machine& node = machine.node(leg.source.node);
    if (leg.kind == Leg::Kind::across_nodes) {
      loads_s[{Wire::card, 0, card_at(machine, leg.source)}] +=
          leg.share / node.platform().cluster.network->bandwidth_bytes_per_s / machine.platform().link_speedup;
      continue;
    }
    const RouteId route = node.direct_route(leg.source.memory, leg.target.memory);
    const Link& link = node.routes()[route].link;
    loads_s[{Wire::route, leg.source.node, route}] += leg.share / link.bandwidth_bytes_per_s;
    for (const BusId bus : link.via)
      loads_s[{Wire::bus, leg.source.node, bus}] += leg.share / node.bus_bytes_per_s(bus);
  }
  double most_s = 0;
  for (const auto& entry : loads_s) most_s = std::max(most_s, entry.second);
  return most_s;
}

std::uint32_t card_at(const Machine& cluster, Seat seat) {
  return seat.node * cluster.platform().cluster.network->cards +
         (seat.worker == kNoId ? 0 : cluster.node(seat.node).card_of(seat.worker));
}

}  // namespace dagcast
