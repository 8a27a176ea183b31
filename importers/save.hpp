#pragma once

#include <string>

#include "core/graph/task_graph.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

// A file's name chooses its format: JSON for .json, DOT for a workload's .dot or .gv, and otherwise YAML.

/// Raises InputError if the name promises a format that is not written.
void check_saved_name(const std::string& path, bool may_be_workload);
void save_workload(const TaskGraph& graph, const std::string& path, bool force);
void save_platform(const Platform& platform, const std::string& path, bool force);

/// One of our YAML documents, as JSON.
std::string yaml_as_json(const std::string& text);

}  // namespace dagcast
