#include "sim/model/memory/coherence.hpp"

#include <algorithm>
#include <limits>
#include <tuple>

namespace dagcast {

// Load is ignored, and the lowest memory wins a tie.
RouteId Coherence::quickest_route(DataId data, MemoryId target) const {
  const Bytes bytes = graph_.size_bytes(data);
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
  const Bytes bytes = graph_.size_bytes(data);
  if (bytes == 0) return 0;
  const RouteId direct = quickest_route(data, memory);
  if (direct != kNoId) return machine_.routes()[direct].estimate_s(bytes);
  return machine_.estimate_transfer_s(machine_.routes()[quickest_route(data, kHostRam)].source, memory, bytes);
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
