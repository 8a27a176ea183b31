#pragma once

#include <string>
#include <vector>

#include "core/task_graph.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

/// Warnings for the fields that the user set and that cannot change this workload's time or energy, or that reach only
/// a small part of it. A field is idle if all that the engine would read is the same without it.
std::vector<std::string> doubts_about_settings(const Platform& platform, const TaskGraph& graph);

/// The same for the schedulers that the runtime names. Plug-ins must be loaded.
std::vector<std::string> doubts_about_scheduler_names(const RuntimeSettings& runtime);

}  // namespace dagcast
