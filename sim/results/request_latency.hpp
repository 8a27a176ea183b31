#pragma once

#include "sim/results/critical_path.hpp"

namespace dagcast {

/// Nothing for a graph that serves no requests. `spans` is by task.
std::optional<RequestsResult> summarise_requests(const TaskGraph& graph, std::span<const TaskSpan> spans);

}  // namespace dagcast
