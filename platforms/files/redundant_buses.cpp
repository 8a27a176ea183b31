#include "platforms/files/redundant_buses.hpp"

#include <algorithm>

namespace dagcast {
namespace {

bool is_covered_by(const Platform& platform, BusId bus, BusId other) {
  return platform.buses[other].bandwidth_bytes_per_s <= platform.buses[bus].bandwidth_bytes_per_s &&
         std::ranges::all_of(platform.links, [&](const PairLink& entry) {
           return std::ranges::count(entry.link.via, bus) <= std::ranges::count(entry.link.via, other);
         });
}

}  // namespace

void drop_redundant_buses(Platform& platform) {
  for (auto bus = static_cast<BusId>(platform.buses.size()); bus-- > 0;) {
    bool covered = false;
    for (BusId other = 0; other < platform.buses.size() && !covered; ++other) {
      covered = other != bus && is_covered_by(platform, bus, other);
    }
    if (!covered) continue;
    platform.buses.erase(platform.buses.begin() + bus);
    for (PairLink& entry : platform.links) {
      std::erase(entry.link.via, bus);
      for (BusId& crossed : entry.link.via) crossed -= crossed > bus ? 1 : 0;
    }
  }
}

}  // namespace dagcast
