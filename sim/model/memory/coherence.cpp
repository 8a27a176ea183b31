#include "sim/model/memory/coherence.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <tuple>

namespace dagcast {

Coherence::Coherence(const LiveGraph& graph, CopyTable& copies, Memories& memories, Agenda& agenda)
    : machine_(graph.scenario().machine),
      copies_(copies),
      memories_(memories),
      agenda_(agenda),
      hops_(machine_.nodes().size() * machine_.nodes().size()) {
  for (const Route& route : machine_.routes())
    hops_[route.target * machine_.nodes().size() + route.source] = route.estimate();
}

// Load is ignored, and the lowest memory wins a tie.
RouteId Coherence::quickest_route(DataId data, MemoryId target) const {
  const Bytes bytes = copies_.datum(data).size_bytes;
  RouteId best = kNoId;
  double best_s = std::numeric_limits<double>::infinity();
  std::uint32_t unseen_copies = copies_.datum(data).valid_copies;
  for (MemoryId source = 0; unseen_copies > 0; ++source) {
    if (!copies_.copy(data, source).valid) continue;
    --unseen_copies;
    const RouteId route = machine_.direct_route(source, target);
    if (route == kNoId) continue;
    const double time_s = machine_.routes()[route].estimate_s(bytes);
    if (time_s < best_s) std::tie(best, best_s) = std::pair(route, time_s);
  }
  return best;
}

double Coherence::estimate_transfer_s(DataId data, MemoryId memory) const {
  const Copy& copy = copies_.copy(data, memory);
  if (copy.valid || copy.requests > 0 || copies_.datum(data).valid_copies == 0) return 0;
  const Bytes bytes = copies_.datum(data).size_bytes;
  if (bytes == 0) return 0;
  const RouteId direct = quickest_route(data, memory);
  if (direct != kNoId) return machine_.routes()[direct].estimate_s(bytes);
  return machine_.estimate_transfer_s(machine_.routes()[quickest_route(data, kHostRam)].source, memory, bytes);
}

void Coherence::add_transfer_times(DataId data, std::span<double> totals_s) const {
  const Bytes bytes = copies_.datum(data).size_bytes;
  const std::size_t memories = machine_.nodes().size();
  if (bytes == 0 || copies_.datum(data).valid_copies == 0) return;
  // Listed without branches, which would often be mispredicted. Host RAM and a disk come beside the devices.
  std::array<MemoryId, kMaxDeviceMemories + 2> sources;  // NOLINT(*-member-init)
  std::array<MemoryId, kMaxDeviceMemories + 2> targets;  // NOLINT(*-member-init)
  std::size_t source_count = 0;
  std::size_t target_count = 0;
  for (MemoryId memory = 0; memory < memories; ++memory) {
    const Copy& copy = copies_.copy(data, memory);
    sources[source_count] = targets[target_count] = memory;
    source_count += static_cast<std::size_t>(copy.valid);
    target_count += static_cast<std::size_t>((copy.requests | static_cast<std::uint32_t>(copy.valid)) == 0);
  }
  for (const MemoryId target : std::span(targets).first(target_count)) {
    double least_s = std::numeric_limits<double>::infinity();
    for (const MemoryId source : std::span(sources).first(source_count))
      least_s = std::min(least_s, hops_[target * memories + source].time_s(bytes));
    totals_s[target] += std::isinf(least_s) ? estimate_transfer_s(data, target) : least_s;
  }
}

bool Coherence::try_begin_use(std::span<const Access> accesses, Client client, MemoryId memory) {
  for (const Access access : accesses) {
    if (access.mode == AccessMode::read || copies_.datum(access.data).transfers == 0) continue;
    if (std::ranges::find(waiting_writers_, client) == waiting_writers_.end()) waiting_writers_.push_back(client);
    return false;
  }
  for (const Access access : accesses) {
    if (access.mode == AccessMode::read) continue;
    copies_.make_owner(access.data, memory);
    ++copies_.datum(access.data).writers;
  }
  memories_.begin_kernel(memory);
  return true;
}

void Coherence::end_use(std::span<const Access> accesses, MemoryId memory) {
  for (const Access access : accesses) {
    if (access.mode != AccessMode::read) --copies_.datum(access.data).writers;
    memories_.unpin(access.data, memory);
  }
  memories_.end_kernel(memory);
}

void Coherence::begin_transfer(DataId data, const Route& route) {
  copies_.edit(data, route.source, [](Copy& source) { ++source.pins; });
  copies_.edit(data, route.target, [](Copy& target) {
    ++target.pins;
    target.loading = true;
  });
  ++copies_.datum(data).transfers;
  for (const MemoryId end : {route.source, route.target}) memories_.count_activity(end, +1);
}

void Coherence::end_transfer(DataId data, const Route& route) {
  copies_.edit(data, route.target, [](Copy& target) {
    target.loading = false;
    target.valid = true;
  });
  if (--copies_.datum(data).transfers == 0) resume_writers();
  for (const MemoryId end : {route.source, route.target}) memories_.count_activity(end, -1);
}

void Coherence::resume_writers() {
  for (const Client client : waiting_writers_) agenda_.resume(client);
  waiting_writers_.clear();
}

}  // namespace dagcast
