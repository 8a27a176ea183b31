#pragma once

#include <iosfwd>
#include <map>
#include <string>

#include "core/graph/task_graph.hpp"

namespace dagcast {

// SimGrid's convention holds only operations and bytes. So the graph and each task also get an attribute with their
// part of the task-graph file, which other programs ignore.
inline constexpr const char* kOwnAttribute = "dagcast";

/// What other programs see. Tasks are called t0, t1, ...; a gate between many tasks and many others is a node of size
/// 0.
struct DotView {
  std::map<std::string, double> node_flops;
  std::map<std::pair<std::string, std::string>, double> edge_bytes;

  bool operator==(const DotView&) const = default;
};

DotView dot_view(const TaskGraph& graph);
void write_dot(std::ostream& out, const TaskGraph& graph);

/// Undoes the escapes of the attribute.
std::string decode_attribute(std::string_view text);

}  // namespace dagcast
