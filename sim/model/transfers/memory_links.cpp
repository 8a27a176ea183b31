#include "sim/model/transfers/memory_links.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace dagcast {

namespace {

// Like ranks send at the same moments, so the one that is simulated gets its share of a bus that they have in common.
std::vector<double> count_like_sharers(const Machine& machine, std::uint32_t like_ranks) {
  std::vector<std::set<MemoryId>> devices(machine.platform().buses.size());
  for (const Route& route : machine.routes()) {
    if (route.source != kHostRam && route.target != kHostRam) continue;
    for (const BusId bus : route.link.via) devices[bus].insert(std::max(route.source, route.target));
  }
  std::vector<double> sharers;
  sharers.reserve(devices.size());
  for (const std::set<MemoryId>& own : devices)
    sharers.push_back(std::clamp<double>(static_cast<double>(own.size()), 1, like_ranks));
  return sharers;
}

}  // namespace

MemoryLinks::MemoryLinks(const Machine& machine, std::uint32_t like_ranks, const DriverHabits& habits, Flows& flows,
                         Clock& clock, ArrivalHandler on_arrival)
    : machine_(machine), habits_(habits), flows_(flows), clock_(clock), on_arrival_(std::move(on_arrival)) {
  if (machine.routes().empty()) return;
  flows.open_zone();
  while (endpoints_.size() < machine.nodes().size()) endpoints_.push_back(flows.add_endpoint());
  std::vector<Flows::Wire> buses;
  const std::vector<double> sharers = count_like_sharers(machine, like_ranks);
  for (BusId bus = 0; bus < sharers.size(); ++bus)
    buses.push_back(flows.add_wire(machine.bus_bytes_per_s(bus) / sharers[bus]));
  for (const Route& route : machine.routes()) {
    std::vector<Flows::Wire> wires{own_wires_.emplace_back(flows.add_wire(route.link.bandwidth_bytes_per_s))};
    for (const BusId bus : route.link.via) wires.push_back(buses[bus]);
    flows.add_route(endpoints_[route.source], endpoints_[route.target], wires);
  }
  if (like_ranks == 1) return;
  // For the legs that turn back at the switch. With like ranks, a peer route crosses only its two ports.
  std::set<MemoryId> looped;
  for (const Route& route : machine.routes()) {
    if (route.source == kHostRam || route.target == kHostRam || route.link.via.empty() ||
        !looped.insert(route.source).second)
      continue;
    const Route& back = machine.routes()[machine.direct_route(route.target, route.source)];
    flows.add_route(endpoints_[route.source], endpoints_[route.source],
                    std::array{buses[route.link.via.front()], buses[back.link.via.back()]});
  }
}

void MemoryLinks::send(RouteId route, Bytes bytes, double earliest_s, std::uint32_t token, bool is_by_library,
                       double gaps_s) {
  const Route& way = machine_.routes()[route];
  Transfer transfer{&way, bytes, earliest_s, ++sent_, gaps_s, is_by_library ? Turns{} : habits_.turns_of(way), token};
  for (const Transfer& earlier : pending_) transfer.blockers += must_wait(transfer, earlier) ? 1 : 0;
  pending_.push_back(transfer);
  if (transfer.blockers == 0) begin(pending_.back());
}

Bytes MemoryLinks::pending_bytes(RouteId route) const {
  Bytes bytes = 0;
  for (const Transfer& transfer : pending_) bytes += transfer.route == &machine_.routes()[route] ? transfer.bytes : 0;
  return bytes;
}

void MemoryLinks::after_current_transfers(std::function<void()> then) {
  barriers_.emplace_back(sent_, std::move(then));
  lift_barriers();
}

bool MemoryLinks::must_wait(const Transfer& later, const Transfer& earlier) {
  return later.route == earlier.route || later.turns.meet(earlier.turns);
}

std::vector<MemoryLinks::Transfer>::iterator MemoryLinks::find(std::uint32_t token) {
  return std::ranges::find(pending_, token, &Transfer::token);
}

void MemoryLinks::begin(Transfer& transfer) {
  transfer.start_s = std::max(transfer.start_s, clock_.now_s());
  clock_.call_at<&MemoryLinks::flow>(transfer.start_s + transfer.route->link.latency_s, this, transfer.token);
}

// Its buses are free for others during its gaps.
void MemoryLinks::narrow_link(const Transfer& transfer, double gaps_s) {
  if (transfer.gaps_s == 0 || transfer.bytes == 0) return;
  const auto bytes = static_cast<double>(transfer.bytes);
  flows_.set_bandwidth(own_wires_[transfer.route - machine_.routes().data()],
                       bytes / (bytes / transfer.route->link.bandwidth_bytes_per_s + gaps_s));
}

void MemoryLinks::flow(std::uint32_t token) {
  const Transfer& transfer = *find(token);
  if (transfer.bytes == 0) {
    finish(token);
    return;
  }
  narrow_link(transfer, transfer.gaps_s);
  flows_.start_flow(endpoints_[transfer.route->source], endpoints_[transfer.route->target], transfer.bytes, clock_,
                    [this, token] { finish(token); });
}

void MemoryLinks::finish(std::uint32_t token) {
  const auto position = find(token);
  const Transfer finished = *position;
  narrow_link(finished, 0);
  for (auto later = pending_.erase(position); later != pending_.end(); ++later) {
    if (must_wait(*later, finished) && --later->blockers == 0) begin(*later);
  }
  on_arrival_(token, finished.start_s);
  lift_barriers();
}

void MemoryLinks::lift_barriers() {
  while (!barriers_.empty() && (pending_.empty() || pending_.front().serial > barriers_.front().first)) {
    const std::function<void()> then = std::move(barriers_.front().second);
    barriers_.pop_front();
    then();
  }
}

}  // namespace dagcast
