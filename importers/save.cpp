#include "importers/save.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "core/error.hpp"
#include "core/io/files.hpp"
#include "core/io/outputs.hpp"
#include "core/io/yaml.hpp"
#include "core/text.hpp"
#include "importers/dot_writer.hpp"
#include "platforms/files/platform_file.hpp"
#include "workloads/files/graph_writer.hpp"

namespace dagcast {
namespace {

bool names_dot_file(const std::string& path) { return extension_of(path) == ".dot" || extension_of(path) == ".gv"; }

std::string json_string(const std::string& text) { return spell_text(text, Syntax::json); }

// A number keeps its own digits, so a name that looks like one reads back unchanged.
std::string json_of(const Tree& node) {
  if (node.kind == Tree::Kind::null) return "null";
  if (node.kind == Tree::Kind::scalar) {
    const std::string& text = node.scalar;
    const bool is_number =
        text.find_first_not_of("0123456789.eE+-") == std::string::npos && nlohmann::json::accept(text);
    return is_number || text == "true" || text == "false" ? text : json_string(text);
  }
  const bool is_map = node.kind == Tree::Kind::map;
  std::vector<std::string> parts;
  parts.reserve(node.children.size());
  for (const Tree& child : node.children)
    parts.push_back((is_map ? json_string(child.key) + ": " : "") + json_of(child));
  return is_map ? "{" + join(parts) + "}" : "[" + join(parts) + "]";
}

// Without the closing brace.
std::string open_object(const Tree& map) {
  std::vector<std::string> lines;
  lines.reserve(map.children.size());
  for (const Tree& entry : map.children) lines.push_back(json_string(entry.key) + ": " + json_of(entry));
  return "{" + join(lines, ",\n") + "\n";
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
  write_output(path, is_json ? Seal::json_key : Seal::hash_comment, force, [&](std::ostream& out) {
    names_dot_file(path) ? write_dot(out, graph) : write_task_graph(out, graph, is_json ? Syntax::json : Syntax::yaml);
  });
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
