#include "schedulers/support/victim_index.hpp"

namespace dagcast {

VictimIndex::VictimIndex(const MemoryView& memory, std::function<Rank(DataId, NodeId)> rank_of)
    : memory_(memory), rank_of_(std::move(rank_of)) {
  const std::size_t nodes = memory.runtime().machine().nodes().size();
  devices_.reserve(nodes);
  while (devices_.size() < nodes) devices_.push_back({{Ranking(&nodes_), Ranking(&nodes_)}, IdTable<Place>(), {}});
}

void VictimIndex::mark_stale(DataId data, Device& device) {
  if (!std::exchange(device.places[data].is_stale, true)) device.stale.push_back(data);
}

std::optional<VictimIndex::Candidate> VictimIndex::first(const Shortage& shortage, std::int64_t at_least) {
  Device& device = devices_[shortage.node];
  const auto ranking = [&](Protection protection) -> Ranking& { return device.rankings[static_cast<int>(protection)]; };
  if (!std::exchange(device.was_short, true)) {
    const std::size_t data_count = memory_.runtime().data_count();
    for (DataId data = 0; data < data_count; ++data) {
      if (memory_.runtime().status(data, shortage.node).allocated) mark_stale(data, device);
    }
  }
  for (const DataId data : device.stale) {
    Place& place = device.places[data];
    place.is_stale = false;
    if (place.protection != Protection::pinned) ranking(place.protection).erase(place.position);
    const bool allocated = memory_.runtime().status(data, shortage.node).allocated;
    place.protection = allocated ? memory_.protection(data, shortage.node) : Protection::pinned;
    if (place.protection == Protection::pinned) continue;
    place.position = ranking(place.protection).insert({rank_of_(data, shortage.node), data}).first;
  }
  device.stale.clear();

  std::optional<Candidate> best;
  for (const Protection protection : {Protection::none, Protection::held}) {
    if (protection == Protection::held && shortage.is_prefetch) break;
    const auto found = ranking(protection).lower_bound({{at_least, INT64_MIN, INT64_MIN}, 0});
    if (found != ranking(protection).end() && (!best || *found < *best)) best = *found;
  }
  return best;
}

RankedEviction::RankedEviction(const MemoryView& memory)
    : memory_(memory), recency_(memory), index_(memory, [this](DataId data, NodeId node) -> VictimIndex::Rank {
        // A stale buffer that is held is about to be written.
        const bool is_useless =
            !memory_.runtime().status(data, node).valid && memory_.protection(data, node) == Protection::none;
        const auto [major, minor] = is_useless ? std::pair<std::int64_t, std::int64_t>(INT64_MIN, 0) : rank(data, node);
        return {major, minor, recency_.stamp(data, node)};
      }) {}

std::optional<DataId> RankedEviction::victim(const Shortage& shortage) {
  const auto candidate = index_.first(shortage);
  return candidate ? std::optional(candidate->data) : std::nullopt;
}

void RankedEviction::touched(DataId data, NodeId node) {
  recency_.touch(data, node);
  changed(data, node);
}

void RankedEviction::wont_use(DataId data, NodeId node) {
  recency_.demote(data, node);
  changed(data, node);
}

}  // namespace dagcast
