#include "sim/simgrid/interconnect.hpp"

#include <algorithm>

namespace dagcast {

Interconnect::Interconnect(const Machine& machine, Fabric& fabric, Clock& clock, ArrivalHandler on_arrival)
    : machine_(machine), fabric_(fabric), clock_(clock), on_arrival_(std::move(on_arrival)) {
  if (machine.routes().empty()) return;
  fabric.open_zone();
  while (endpoints_.size() < machine.nodes().size()) endpoints_.push_back(fabric.add_endpoint());
  std::vector<Fabric::Wire> buses;
  for (BusId bus = 0; bus < machine.platform().buses.size(); ++bus)
    buses.push_back(fabric.add_wire(machine.bus_bytes_per_s(bus)));
  for (const Route& route : machine.routes()) {
    std::vector<Fabric::Wire> wires{fabric.add_wire(route.link.bandwidth_bytes_per_s)};
    for (const BusId bus : route.link.via) wires.push_back(buses[bus]);
    fabric.add_route(endpoints_[route.source], endpoints_[route.target], wires);
  }
}

void Interconnect::send(RouteId route, Bytes bytes, double earliest_s, std::uint32_t token) {
  Transfer transfer{&machine_.routes()[route], bytes, earliest_s, token, ++sent_};
  for (const Transfer& earlier : pending_) transfer.blockers += must_wait(transfer, earlier) ? 1 : 0;
  pending_.push_back(transfer);
  if (transfer.blockers == 0) begin(pending_.back());
}

void Interconnect::after_current_transfers(std::function<void()> then) {
  barriers_.emplace_back(sent_, std::move(then));
  lift_barriers();
}

bool Interconnect::must_wait(const Transfer& later, const Transfer& earlier) const {
  const auto occupies = [](const Route& peer_copy, NodeId node) {
    return peer_copy.source != kHostNode && peer_copy.target != kHostNode &&
           (node == peer_copy.source || node == peer_copy.target);
  };
  return later.route == earlier.route ||
         (machine_.runtime().peer_copies_block_uploads &&
          (occupies(*later.route, earlier.route->target) || occupies(*earlier.route, later.route->target)));
}

std::vector<Interconnect::Transfer>::iterator Interconnect::find(std::uint32_t token) {
  return std::ranges::find(pending_, token, &Transfer::token);
}

void Interconnect::begin(Transfer& transfer) {
  transfer.start_s = std::max(transfer.start_s, clock_.now_s());
  clock_.call_at<&Interconnect::flow>(transfer.start_s + transfer.route->link.latency_s, this, transfer.token);
}

void Interconnect::flow(std::uint32_t token) {
  const Transfer& transfer = *find(token);
  if (transfer.bytes == 0) {
    finish(token);
    return;
  }
  fabric_.start_flow(endpoints_[transfer.route->source], endpoints_[transfer.route->target], transfer.bytes, clock_,
                     [this, token] { finish(token); });
}

void Interconnect::finish(std::uint32_t token) {
  const auto position = find(token);
  const Transfer finished = *position;
  for (auto later = pending_.erase(position); later != pending_.end(); ++later) {
    if (must_wait(*later, finished) && --later->blockers == 0) begin(*later);
  }
  on_arrival_(token, finished.start_s);
  lift_barriers();
}

void Interconnect::lift_barriers() {
  while (!barriers_.empty() && (pending_.empty() || pending_.front().serial > barriers_.front().first)) {
    const std::function<void()> then = std::move(barriers_.front().second);
    barriers_.pop_front();
    then();
  }
}

}  // namespace dagcast
