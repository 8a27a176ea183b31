#pragma once

#include "sim/scenario/scenario.hpp"

namespace dagcast {

/// Cuts a cluster's graph into one for each node, and fills in the scenario's `parts` and `replica_origins`.
///
/// A task runs where it is bound, or else with the datum that it writes, or else with the one that it reads first.
/// Where it needs a value that its node lacks, the node that wrote the value gets a task that sends it, and its own
/// node one that receives it into a replica. The replica serves all of that node's readers until the datum is next
/// written.
void partition(Scenario& scenario);

}  // namespace dagcast
