// A Graphviz graph in SimGrid's convention: a node's size is its operations, and an edge's is the bytes that it
// carries. An edge with none, or with a size of 0 or less, only orders its tasks.

#include <cmath>

#include "core/graph/graph_builder.hpp"
#include "core/io/document.hpp"
#include "core/io/files.hpp"
#include "core/io/input_file.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "importers/dot/parser.hpp"
#include "importers/dot_writer.hpp"
#include "importers/importer.hpp"
#include "importers/task_order.hpp"
#include "workloads/files/graph_file.hpp"

namespace dagcast {
namespace {

struct Edge {
  TaskId from;
  TaskId to;
  double bytes;
};

struct DotFile {
  std::vector<std::string> names;
  std::vector<std::optional<double>> flops;
  std::vector<Edge> edges;
  std::string own_text;  // the task-graph file, if we wrote it
};

template <class Name>
std::optional<double> size_of(const std::string& text, const Name& name) {
  if (text.empty()) return std::nullopt;
  return with_place([&] { return "the size of " + quote(name()); }, [&] { return parse_number(text); });
}

DotFile interpret(const dot::Graph& graph) {
  DotFile file{.own_text = decode_attribute(graph.attributes.own)};
  std::vector<const dot::Graph::Node*> own_tasks;
  for (const dot::Graph::Node& node : graph.nodes) {
    file.names.push_back(node.name);
    file.flops.push_back(size_of(node.attributes.size, [&] { return node.name; }));
    if (file.flops.back().value_or(0) < 0) reject("the size of {} is negative", quote(node.name));
    if (!file.own_text.empty() && !node.attributes.own.empty()) own_tasks.push_back(&node);
  }
  // Graphviz may have moved them. Our names are t0, t1 and so on.
  std::ranges::sort(own_tasks, {}, [](const dot::Graph::Node* node) {
    return std::pair(node->name.size(), std::string_view(node->name));
  });
  for (const dot::Graph::Node* node : own_tasks)
    file.own_text += "  - " + decode_attribute(node->attributes.own) + "\n";
  for (const dot::Graph::Edge& edge : graph.edges) {
    const auto name = [&] { return file.names[edge.from] + " -> " + file.names[edge.to]; };
    file.edges.push_back({edge.from, edge.to, std::max(0.0, size_of(edge.size, name).value_or(0))});
    if (file.edges.back().bytes > static_cast<double>(kMaxBytes))
      reject("the size of {} is above the limit of 1 PiB", quote(name()));
  }
  return file;
}

Imported read_own(const DotFile& file) {
  TaskGraph graph = parse_task_graph(file.own_text, "its 'dagcast' attributes");
  DotView shown;
  for (std::size_t node = 0; node < file.names.size(); ++node)
    shown.node_flops[file.names[node]] = file.flops[node].value_or(0);
  for (const Edge& edge : file.edges) shown.edge_bytes[{file.names[edge.from], file.names[edge.to]}] += edge.bytes;
  if (shown != dot_view(graph)) {
    reject(
        "its nodes, edges or sizes no longer match its 'dagcast' attributes; delete the graph's own one to go by them "
        "alone");
  }
  return {.graph = std::move(graph), .found = {"a graph that dagcast exported, with its kernels and data"}};
}

// As in SimGrid, the node "root" precedes each task that has no predecessor, and "end" follows each that has no
// successor.
void join_root_and_end(const DotFile& file, std::vector<std::vector<TaskId>>& parents) {
  const auto id_of = [&](const char* name) {
    return static_cast<TaskId>(std::ranges::find(file.names, name) - file.names.begin());
  };
  const TaskId root = id_of("root");
  const TaskId end = id_of("end");
  std::vector<bool> has_successor(parents.size());
  for (const Edge& edge : file.edges) has_successor[edge.from] = true;
  const bool has_root = root < parents.size() && parents[root].empty();
  const bool has_end = end < parents.size() && !has_successor[end];
  for (TaskId task = 0; task < parents.size(); ++task) {
    if (has_root && task != root && parents[task].empty()) parents[task].push_back(root);
    if (has_end && task != end && !has_successor[task]) parents[end].push_back(task);
  }
}

Imported read_foreign(const DotFile& file) {
  if (std::ranges::none_of(file.flops, [](std::optional<double> flops) { return flops > 0.0; }))
    reject("no node has a size above 0, so nothing would take time; give each its operations, as in a [size=\"1e9\"]");
  std::vector<std::vector<TaskId>> parents(file.names.size());
  for (const Edge& edge : file.edges) parents[edge.to].push_back(edge.from);
  join_root_and_end(file, parents);
  const std::vector<TaskId> order = submission_order(parents, [&](TaskId node) { return file.names[node]; });

  GraphBuilder builder;
  std::vector<std::vector<Access>> accesses(file.names.size());
  double total_bytes = 0;
  for (const Edge& edge : file.edges) {
    if (edge.bytes == 0) continue;
    const DataId data =
        builder.add_datum({static_cast<Bytes>(std::llround(edge.bytes)),
                           builder.label(file.names[edge.from] + "->" + file.names[edge.to]), kNoId, true});
    accesses[edge.from].push_back({data, AccessMode::write});
    accesses[edge.to].push_back({data, AccessMode::read});
    total_bytes += edge.bytes;
  }
  std::vector<TaskId> ids(order.size());
  double total_flops = 0;
  for (const TaskId node : order) {
    const Work work{file.flops[node].value_or(0), 0};
    ids[node] =
        builder.add_task({builder.operation({.work = work}), 0, builder.label(file.names[node])}, accesses[node]);
    for (const TaskId parent : parents[node]) builder.add_dependency(ids[parent], ids[node]);
    total_flops += work.flops;
  }
  Imported report{.graph = std::move(builder).build()};
  report.found = {fmt::format("{} tasks with {}", order.size(), format_flops(total_flops)),
                  fmt::format("{} edges with {:.0f} bytes", file.edges.size(), total_bytes)};
  report.assumed = {"a task runs on any group, at its peak times its compute_efficiency",
                    "each edge's data are its own"};
  if (const auto count = std::ranges::count(file.flops, std::optional<double>()); count > 0)
    report.assumed.push_back(fmt::format("the {} nodes without a size take no time", count));
  return report;
}

Imported read(const std::string& path, const Options& /*options*/) {
  const dot::Graph graph = dot::parse(skip_byte_order_mark(read_file(path)), path);
  return with_place([&] { return std::string(path); },
                    [&] {
                      const DotFile file = interpret(graph);
                      return file.own_text.empty() ? read_foreign(file) : read_own(file);
                    });
}

// The keyword may follow comments.
bool recognises(const std::string& /*path*/, std::string_view head) {
  while (head.starts_with("//") || head.starts_with('#') || head.starts_with("/*")) {
    const bool is_block = head.starts_with("/*");
    const std::size_t end = is_block ? head.find("*/") : head.find_first_of("\r\n");
    head = end == std::string_view::npos ? "" : trim(head.substr(end + (is_block ? 2 : 1)));
  }
  const std::string word = lower_case(head.substr(0, head.find_first_of(" \t\r\n{\"")));
  return word == "digraph" || word == "strict" || word == "graph";
}

}  // namespace

ImporterInfo dot_importer() { return {"dot", "a Graphviz DOT graph in SimGrid's convention", {}, recognises, read}; }

}  // namespace dagcast
