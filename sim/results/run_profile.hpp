#pragma once

#include <span>
#include <string>

#include "sim/result.hpp"
#include "sim/traces/trace.hpp"

namespace dagcast {

/// A trace boiled down to a bounded size, as the JSON that the report's timelines draw. Up to `most_named` tasks keep
/// their names; a few times as many keep their own bars; beyond that, neighbours share a bar.
std::string profile_run(const Scenario& scenario, const Trace& trace, const RunResult& result,
                        std::span<const TaskId> critical_path, std::size_t most_named);

}  // namespace dagcast
