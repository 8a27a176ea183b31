#pragma once

#include "sim/result.hpp"
#include "sim/results/ledger.hpp"
#include "sim/scenario/scenario.hpp"

namespace dagcast {

/// Fills in `result.training`, for a training graph. Where the graph holds only the first steps of a run, it also
/// scales the result's totals to the whole run.
void summarise_training(const Scenario& scenario, const Ledger& ledger, RunResult& result);

}  // namespace dagcast
