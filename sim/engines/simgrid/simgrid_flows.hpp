#pragma once

#include <memory>

#include "sim/engines/simgrid/simgrid_timeline.hpp"
#include "sim/model/flows.hpp"

namespace dagcast {

/// The SimGrid platform. Its links have no latency, since SimGrid would then weight shares by round-trip time, as TCP
/// does and a bus does not. A process may make only one.
std::unique_ptr<Flows> make_simgrid_flows(SimgridTimeline& timeline);

}  // namespace dagcast
