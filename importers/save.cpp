#include "importers/save.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "core/files.hpp"
#include "core/outputs.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"
#include "importers/dot_writer.hpp"
#include "platforms/platform_file.hpp"
#include "workloads/graph_file.hpp"

namespace dagcast {
namespace {

bool names_dot_file(const std::string& path) { return extension_of(path) == ".dot" || extension_of(path) == ".gv"; }

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

// A number keeps its own digits, so a name that looks like one reads back unchanged.
std::string json_of(const YamlNode& node) {
  if (node.kind == YamlNode::Kind::null) return "null";
  if (node.kind == YamlNode::Kind::scalar) {
    const std::string& text = node.scalar;
    const bool is_number =
        text.find_first_not_of("0123456789.eE+-") == std::string::npos && nlohmann::json::accept(text);
    return is_number || text == "true" || text == "false" ? text : json_string(text);
  }
  const bool is_map = node.kind == YamlNode::Kind::map;
  std::vector<std::string> parts;
  parts.reserve(node.children.size());
  for (const YamlNode& child : node.children)
    parts.push_back((is_map ? json_string(child.key) + ": " : "") + json_of(child));
  return is_map ? "{" + join(parts) + "}" : "[" + join(parts) + "]";
}

// Without the closing brace.
std::string open_object(const YamlNode& map) {
  std::vector<std::string> lines;
  lines.reserve(map.children.size());
  for (const YamlNode& entry : map.children) lines.push_back(json_string(entry.key) + ": " + json_of(entry));
  return "{" + join(lines, ",\n") + "\n";
}

void write_json_graph(std::ostream& out, const TaskGraph& graph) {
  const GraphSpeller speller(graph);
  std::ostringstream text;
  speller.write_head(text);
  YamlNode head = parse_yaml(text.str(), "the export");
  head.take("tasks");
  out << open_object(head) << ",\"tasks\": [";
  for (TaskId task = 0; task < graph.task_count(); ++task)
    out << (task == 0 ? "\n" : ",\n") << json_of(parse_yaml(speller.task_entry(task), "the export"));
  out << "]\n";
}

}  // namespace

void check_saved_name(const std::string& path, bool may_be_workload) {
  const std::string extension = extension_of(path);
  const bool is_foreign =
      extension == ".csv" || extension == ".html" || extension == ".onnx" || extension == ".rec" || extension == ".xml";
  if (is_foreign || (names_dot_file(path) && !may_be_workload))
    reject("--out {}: it cannot be written as {}; end the name in .yaml or .json{}", path, extension,
           may_be_workload ? ", or .dot for a workload" : "");
}

void save_workload(const TaskGraph& graph, const std::string& path, bool force) {
  const bool is_json = extension_of(path) == ".json";
  const auto write = is_json ? write_json_graph : (names_dot_file(path) ? write_dot : write_task_graph);
  write_output(path, is_json ? Seal::json_key : Seal::hash_comment, force,
               [&](std::ostream& out) { write(out, graph); });
}

void save_platform(const Platform& platform, const std::string& path, bool force) {
  check_saved_name(path, false);
  const bool is_json = extension_of(path) == ".json";
  std::ostringstream text;
  write_platform(text, platform);
  write_output(path, is_json ? Seal::json_key : Seal::hash_comment, force,
               [&](std::ostream& out) { out << (is_json ? open_object(parse_yaml(text.str(), path)) : text.str()); });
}

std::string yaml_as_json(const std::string& text) { return open_object(parse_yaml(text, "the platform")) + "}\n"; }

}  // namespace dagcast
