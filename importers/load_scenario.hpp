#pragma once

#include "sim/request.hpp"
#include "sim/scenario/scenario.hpp"

namespace dagcast {

/// Reads the platform and the workload that the request names.
Scenario load_scenario(const RunRequest& request);

/// Whether it trains or serves a network, and so may run without a scheduler.
bool is_network(const TaskGraph& graph);

/// With the request's runtime, which is `pytorch` if it names neither one nor a scheduler. Nothing for a recorded
/// machine.
std::optional<Platform> load_named_platform(const RunRequest& request);

/// The request's workload, built for that platform. It is whole if there is none.
TaskGraph load_workload_for(const RunRequest& request, const std::optional<Platform>& platform);

/// Raises InputError if the request lacks a scheduler, or has one that its runtime cannot use.
void check_choice_of_runtime(const RunRequest& request, const Platform& platform, const TaskGraph& graph);

}  // namespace dagcast
