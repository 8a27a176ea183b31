// The part of GraphBuilder that adds waits to a finished graph.

#include <algorithm>
#include <set>

#include "core/graph/graph_builder.hpp"

namespace dagcast {

// A barrier needs edges only from the tasks that end a stretch, and to those that begin the next.
void GraphBuilder::link_barriers(std::span<const TaskId> barriers) {
  const auto stretch_of = [&](TaskId task) {
    return static_cast<std::size_t>(std::ranges::upper_bound(barriers, task) - barriers.begin());
  };
  std::vector<bool> is_followed(graph_.task_count());
  std::vector<bool> is_preceded(graph_.task_count());
  for (const auto& [before, after] : edges_) {
    if (graph_.is_task(before) && graph_.is_task(after) && stretch_of(before) == stretch_of(after))
      is_followed[before] = is_preceded[after] = true;
  }
  const VertexId first_gate = static_cast<VertexId>(graph_.gates_.size()) | kGateFlag;
  for (const TaskId task : barriers) graph_.gates_.push_back({Gate::Kind::barrier, kNoId, task});
  for (TaskId task = 0; task < graph_.task_count(); ++task) {
    const std::size_t stretch = stretch_of(task);
    if (!is_preceded[task] && stretch > 0) edges_.emplace_back(first_gate + stretch - 1, task);
    if (!is_followed[task] && stretch < barriers.size()) edges_.emplace_back(task, first_gate + stretch);
  }
}

TaskGraph GraphBuilder::constrain(TaskGraph graph, std::span<const std::pair<TaskId, TaskId>> dependencies,
                                  std::span<const Barrier> barriers) {
  graph.barriers_.insert(graph.barriers_.end(), barriers.begin(), barriers.end());
  std::ranges::stable_sort(graph.barriers_, {}, &Barrier::next_task);
  std::set<TaskId> stretch_starts{graph.first_counted_task()};
  for (const Barrier& barrier : graph.barriers_) stretch_starts.insert(barrier.next_task);
  stretch_starts.erase(0);
  stretch_starts.erase(static_cast<TaskId>(graph.task_count()));
  if (dependencies.empty() && stretch_starts.empty()) return graph;
  GraphBuilder builder;
  const auto flagged = [&](VertexId vertex) {
    return graph.is_task(vertex) ? vertex : static_cast<VertexId>(vertex - graph.task_count()) | kGateFlag;
  };
  for (VertexId vertex = 0; vertex < graph.vertex_count(); ++vertex) {
    for (const VertexId next : graph.successors(vertex)) builder.edges_.emplace_back(flagged(vertex), flagged(next));
  }
  graph.successor_starts_.clear();
  graph.successors_.clear();
  graph.reverse_order_.clear();
  builder.graph_ = std::move(graph);
  for (const auto& [before, after] : dependencies) builder.add_dependency(before, after);
  for (const auto& [before, after] : builder.graph_.explicit_dependencies_) builder.check_waits_across(before, after);
  builder.link_barriers(std::vector(stretch_starts.begin(), stretch_starts.end()));
  builder.lay_out_edges();
  return std::move(builder.graph_);
}

}  // namespace dagcast
