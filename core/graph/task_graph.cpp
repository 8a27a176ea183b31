#include "core/graph/task_graph.hpp"

#include <algorithm>

namespace dagcast {

std::vector<std::uint32_t> TaskGraph::predecessor_counts() const {
  std::vector<std::uint32_t> counts(vertex_count());
  for (const VertexId successor : successors_) ++counts[successor];
  return counts;
}

std::vector<double> TaskGraph::bottom_levels(std::span<const double> task_weights) const {
  std::vector<double> levels(vertex_count());
  for (const VertexId vertex : reverse_order_) {
    double below = 0;
    for (const VertexId successor : successors(vertex)) below = std::max(below, levels[successor]);
    levels[vertex] = below + (is_task(vertex) ? task_weights[vertex] : 0);
  }
  return levels;
}

std::string TaskGraph::spell(const Label& label) const {
  std::string name = stems_[label.stem];
  char separator = '(';
  for (const std::uint32_t index : label.indices) {
    if (index == kNoId) continue;
    name += separator + std::to_string(index);
    separator = ',';
  }
  return separator == ',' ? name + ')' : name;
}

}  // namespace dagcast
