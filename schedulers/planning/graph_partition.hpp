#pragma once

#include "schedulers/support/sites.hpp"

namespace dagcast {

/// Each task's site. METIS cuts as few bytes as it can, and gives each site a share of the work in proportion to its
/// speed. It does so within each of `phases` slices of the graph's depth, or one site would get the start and another
/// the end. A task's site may be unable to run it.
std::vector<std::uint32_t> partition_graph(Runtime& runtime, const std::vector<Site>& sites, int phases);

}  // namespace dagcast
