#pragma once

#include "core/io/field.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

/// Reads the `bandwidth`, `latency` and `via` of any link.
Link read_link(const Field& field, const std::vector<Bus>& buses);

/// Reads a platform file's `links:` list. `stored` is the file before any override: its links may name devices that a
/// lower count has since removed.
std::vector<PairLink> read_pair_links(const Field& list, const Field& stored, const Platform& platform);

/// A group `link` that --set adds, and that has no `via`, crosses the buses that all the group's listed devices cross.
void route_added_links(const Field& devices, Platform& platform);

}  // namespace dagcast
