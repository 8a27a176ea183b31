#pragma once

#include "sim/model/policy_choice.hpp"
#include "sim/request.hpp"
#include "sim/results/ledger.hpp"

namespace dagcast {

/// Once in a process. Raises SimulationError if the run cannot finish.
void run_on_simgrid(const Scenario& scenario, const RunRequest& request, const PolicyChoice& policies, Ledger& ledger);

}  // namespace dagcast
