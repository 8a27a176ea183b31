#pragma once

#include <string>

#include "sim/result.hpp"
#include "sim/results/ledger.hpp"

namespace dagcast {

/// A ledger's trace boiled down to a bounded size, as the JSON that the report's timelines draw. Up to `most_named`
/// tasks keep their names; a few times as many keep their own bars; beyond that, neighbours share a bar.
std::string profile_run(const Scenario& scenario, const Ledger& ledger, const RunResult& result,
                        std::size_t most_named);

}  // namespace dagcast
