#pragma once

#include "sim/request.hpp"
#include "sim/scenario/scenario.hpp"

namespace dagcast {

/// Reads the platform and the workload that the request names.
Scenario load_scenario(const RunRequest& request);

}  // namespace dagcast
