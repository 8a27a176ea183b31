#include "importers/dot_writer.hpp"

#include <charconv>
#include <sstream>

#include "core/text.hpp"
#include "workloads/files/graph_writer.hpp"

namespace dagcast {
namespace {

// Graphviz's scanner refuses a longer string, but joins those with a plus between them.
constexpr std::size_t kLongestString = 4000;

// DOT has no escape for a backslash before a quote, so those go as in a URL.
std::string encode_attribute(std::string_view text) {
  std::string encoded = "\"";
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char c = text[index];
    if (index > 0 && index % kLongestString == 0) encoded += "\" +\n\"";
    encoded += std::string_view("\"\\%\n").find(c) == std::string_view::npos
                   ? std::string(1, c)
                   : fmt::format("%{:02X}", static_cast<int>(c));
  }
  return encoded + '"';
}

std::string label_of(const std::string& name) {
  std::string label = printable(name.substr(0, kLongestString));
  std::ranges::replace(label, '"', '\'');
  std::ranges::replace(label, '\\', '/');
  return label;
}

std::string node_name(const TaskGraph& graph, VertexId vertex) {
  return fmt::format("{}{}", graph.is_task(vertex) ? 't' : 'g', vertex);
}

// What `after` needs of that which `before` has written. A gate passes its own datum on.
double bytes_between(const TaskGraph& graph, VertexId before, VertexId after, const IdTable<VertexId>& writers) {
  const auto is_fresh = [&](DataId data) {
    return graph.is_task(before) ? writers[data] == before : graph.gate(before).data == data;
  };
  if (!graph.is_task(after))
    return is_fresh(graph.gate(after).data) ? static_cast<double>(graph.datum(graph.gate(after).data).size_bytes) : 0;
  double bytes = 0;
  for (const Access access : graph.accesses(after)) {
    if (access.needs_value() && is_fresh(access.data))
      bytes += static_cast<double>(graph.datum(access.data).size_bytes);
  }
  return bytes;
}

}  // namespace

std::string decode_attribute(std::string_view text) {
  std::string decoded;
  for (std::size_t index = 0; index < text.size(); ++index) {
    int code = static_cast<unsigned char>(text[index]);
    if (code == '%' && index + 2 < text.size())
      index = std::from_chars(&text[index + 1], &text[index + 2] + 1, code, 16).ptr - text.data() - 1;
    decoded += static_cast<char>(code);
  }
  return decoded;
}

DotView dot_view(const TaskGraph& graph) {
  DotView view;
  IdTable<VertexId> writers(graph.data_count(), kNoId);
  std::vector<bool> carries_value(graph.vertex_count());
  for (VertexId vertex = 0; vertex < graph.vertex_count(); ++vertex) {
    double& flops = view.node_flops[node_name(graph, vertex)];
    if (graph.is_task(vertex)) {
      flops = graph.operations()[graph.task(vertex).operation].work.value_or(Work{}).flops;
      for (const Access access : graph.accesses(vertex)) {
        if (access.mode != AccessMode::read) writers[access.data] = vertex;
      }
    }
    // A gate that only gathers readers carries nothing.
    const bool has_data = graph.is_task(vertex) || carries_value[vertex];
    for (const VertexId next : graph.successors(vertex)) {
      const double bytes = has_data ? bytes_between(graph, vertex, next, writers) : 0;
      view.edge_bytes[{node_name(graph, vertex), node_name(graph, next)}] = bytes;
      if (bytes > 0) carries_value[next] = true;
    }
  }
  return view;
}

void write_dot(std::ostream& out, const TaskGraph& graph) {
  const GraphSpeller speller(graph, Syntax::yaml);
  const DotView view = dot_view(graph);
  std::ostringstream head;
  speller.write_head(head);
  out << "digraph G {\n" << kOwnAttribute << '=' << encode_attribute(head.view()) << ";\n";
  for (VertexId vertex = 0; vertex < graph.vertex_count(); ++vertex) {
    const std::string name = node_name(graph, vertex);
    out << fmt::format("{} [size=\"{}\"", name, view.node_flops.at(name));
    if (graph.is_task(vertex)) {
      out << fmt::format(" label=\"{}\" {}={}];\n", label_of(graph.task_name(vertex)), kOwnAttribute,
                         encode_attribute(speller.task_entry(vertex)));
    } else {
      out << " shape=point];\n";
    }
  }
  for (const auto& [ends, bytes] : view.edge_bytes)
    out << fmt::format("{} -> {} [size=\"{}\"];\n", ends.first, ends.second, bytes);
  out << "}\n";
}

}  // namespace dagcast
