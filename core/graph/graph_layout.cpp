// The part of GraphBuilder that needs Boost.Graph, whose headers are heavy.

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/range/iterator_range_core.hpp>

#include "core/graph/graph_builder.hpp"
#include "core/text.hpp"

namespace dagcast {
namespace {

using CompactGraph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, boost::no_property,
                                                        boost::no_property, VertexId, std::uint32_t>;

constexpr std::size_t kMostTasksShown = 12;

// `path` runs from the search's root to the tail of an edge that leads back to `head`.
[[noreturn]] void report_cycle(const TaskGraph& graph, const std::vector<VertexId>& path, VertexId head) {
  std::vector<TaskId> cycle;
  for (auto vertex = path.rbegin();; ++vertex) {
    if (graph.is_task(*vertex)) cycle.push_back(*vertex);
    if (*vertex == head) break;
  }
  std::rotate(cycle.begin(), std::ranges::min_element(cycle), cycle.end());
  std::vector<std::string> names;
  for (const TaskId task : cycle) {
    if (names.size() == kMostTasksShown) {
      names.push_back(fmt::format("{} more", cycle.size() - kMostTasksShown));
      break;
    }
    names.push_back(quote(graph.task_name(task)));
  }
  names.push_back(names.front());
  throw CycleError("dependency cycle: " + join(names, " waits for "), cycle.front());
}

class OrderVisitor : public boost::default_dfs_visitor {
 public:
  OrderVisitor(const TaskGraph& graph, std::vector<VertexId>& path, std::vector<VertexId>& finished)
      : graph_(&graph), path_(&path), finished_(&finished) {}

  void discover_vertex(VertexId vertex, const CompactGraph& /*edges*/) { path_->push_back(vertex); }
  void finish_vertex(VertexId vertex, const CompactGraph& /*edges*/) {
    path_->pop_back();
    finished_->push_back(vertex);
  }
  void back_edge(CompactGraph::edge_descriptor edge, const CompactGraph& edges) {
    report_cycle(*graph_, *path_, boost::target(edge, edges));
  }

 private:
  const TaskGraph* graph_;
  std::vector<VertexId>* path_;
  std::vector<VertexId>* finished_;
};

}  // namespace

void GraphBuilder::lay_out_edges() {
  const auto task_count = static_cast<VertexId>(graph_.task_count());
  const auto vertex_count = static_cast<VertexId>(graph_.vertex_count());
  const auto renumber = [&](VertexId& vertex) {
    if ((vertex & kGateFlag) != 0) {
      vertex = task_count + (vertex & ~kGateFlag);
    } else if (vertex >= task_count) {
      reject("a dependency names task {}, but there are only {}", vertex, task_count);
    }
  };
  for (auto& edge : edges_) {
    renumber(edge.first);
    renumber(edge.second);
  }
  const CompactGraph edges(boost::edges_are_unsorted_multi_pass, edges_.begin(), edges_.end(), vertex_count);
  graph_.successors_.reserve(edges_.size());
  edges_ = decltype(edges_)();

  std::vector<VertexId> path;
  graph_.reverse_order_.reserve(vertex_count);
  boost::depth_first_search(edges, boost::visitor(OrderVisitor(graph_, path, graph_.reverse_order_)));

  // Two tasks may be linked through several data; one edge is enough.
  std::vector<VertexId> last_predecessor(vertex_count, kNoId);
  graph_.successor_starts_.reserve(vertex_count + 1);
  graph_.successor_starts_.push_back(0);
  for (VertexId vertex = 0; vertex < vertex_count; ++vertex) {
    for (const VertexId successor : boost::make_iterator_range(boost::adjacent_vertices(vertex, edges))) {
      if (std::exchange(last_predecessor[successor], vertex) != vertex) graph_.successors_.push_back(successor);
    }
    graph_.successor_starts_.push_back(static_cast<std::uint32_t>(graph_.successors_.size()));
  }
}

}  // namespace dagcast
