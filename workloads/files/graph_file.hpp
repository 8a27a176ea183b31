#pragma once

#include <array>
#include <optional>

#include "core/graph/task_graph.hpp"
#include "core/io/document.hpp"

namespace dagcast {

// In the order of AccessMode.
inline constexpr std::array<std::string_view, 5> kAccessKeys{"read", "write", "update", "accumulate", "reduce"};

TaskGraph parse_task_graph(const std::string& text, const std::string& origin);

/// A task-graph file or a network file.
struct WorkloadFile {
  Document document;
  std::optional<TaskGraph> graph;  // nothing for a network
};

WorkloadFile read_workload_file(const std::string& path);

}  // namespace dagcast
