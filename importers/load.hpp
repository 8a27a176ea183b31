#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/graph/task_graph.hpp"
#include "core/options.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

// What `--platform` and `--workload` name. A built-in name wins over a file of that name; "./name" is the file.

/// A preset, a platform file, or anything that imports as a platform.
Platform load_platform(const std::string& source, const std::vector<std::string>& overrides = {},
                       const std::string& runtime = {});

/// A generator, a task-graph file, a network file, or anything that imports as a workload.
TaskGraph load_workload(const std::string& source, const RunContext& context = {});

/// Nothing if `platform` stands for the workload's recorded machine: by that name, or by naming the trace itself.
std::optional<Platform> load_unless_recorded(const std::string& platform, const std::string& workload,
                                             const std::vector<std::string>& overrides, const std::string& runtime);
/// The workers on which the graph was recorded, with no overheads, since its times hold them.
Platform recorded_platform(const TaskGraph& graph, const std::string& workload,
                           const std::vector<std::string>& overrides, const std::string& runtime);

}  // namespace dagcast
