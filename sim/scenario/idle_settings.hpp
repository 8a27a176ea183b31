#pragma once

#include <string>
#include <vector>

#include "core/graph/task_graph.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

/// Warnings for the fields that the user set and that cannot change this workload's time or energy, or that reach only
/// a small part of it. A field is idle if all that the engine would read is the same without it.
std::vector<std::string> doubts_about_settings(const Platform& platform, const TaskGraph& graph);

}  // namespace dagcast
