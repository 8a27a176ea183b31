#pragma once

#include "sim/result.hpp"
#include "sim/scenario/scenario.hpp"

namespace dagcast {

/// From the errors on the measured campaigns that are like this run; docs/verdicts.md has the rule.
ExpectedError expected_error(const Scenario& scenario, const RunResult& result);

}  // namespace dagcast
