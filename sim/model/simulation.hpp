#pragma once

#include "sim/model/flows.hpp"
#include "sim/model/policy_choice.hpp"
#include "sim/request.hpp"
#include "sim/results/ledger.hpp"

namespace dagcast {

/// Runs our model of a runtime on each node of the scenario. Raises SimulationError if the run cannot finish.
void run_model(const Scenario& scenario, const RunRequest& request, const PolicyChoice& policies, Ledger& ledger,
               Timeline& timeline, Flows& flows);

}  // namespace dagcast
