#include "core/document.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {
namespace {

constexpr int kFormatVersion = 1;

struct Signature {
  std::string_view mark;
  std::string_view description;
};

constexpr std::array kForeignOpenings{
    Signature{"\x1f\x8b", "a gzip archive"},
    Signature{"PK\x03\x04", "a zip archive"},
    Signature{"<?xml", "an XML file"},
    Signature{"<platform", "an XML file"},
    Signature{"<!DOCTYPE", "an XML or HTML file"},
    Signature{"```", "a Markdown code block (delete its ``` lines)"},
    Signature{"digraph", "a Graphviz DOT graph"},
    Signature{"%EventDef", "a Paje trace"},
    Signature{"\x08", "an ONNX model"},
    Signature{"##################\n# Performance Model", "a StarPU performance model (import its sampling folder)"}};

constexpr std::array kForeignKeys{Signature{"traceEvents", "a profiler trace"},
                                  Signature{"workflow", "a WfCommons workflow"},
                                  Signature{"makespan_s", "a dagcast result"}};

constexpr std::array kOwnKeys{Signature{"devices", "a platform file"}, Signature{"tasks", "a task-graph file"},
                              Signature{"layers", "a network file"}, Signature{"schedulers", "a study file"},
                              Signature{"runtime", "a runtime file"}};

const Signature& signature_of(DocumentKind kind) { return kOwnKeys.at(static_cast<std::size_t>(kind)); }

void check_format(const Field& root, std::string_view description) {
  const std::optional<Field> format = root.find("format");
  if (!format) root.fail(fmt::format("this looks like {}, but its line 'format: 1' is missing", description));
  if (format->parse(parse_number) != kFormatVersion) {
    format->fail(fmt::format("this looks like {} of format {}, but this release reads format {} only", description,
                             format->text(), kFormatVersion));
  }
}

}  // namespace

Document parse_document(const std::string& text, const std::string& origin,
                        std::initializer_list<DocumentKind> accepted) {
  std::vector<std::string> wanted;
  for (const DocumentKind kind : accepted) wanted.emplace_back(signature_of(kind).description);
  const auto refuse = [&](std::string_view description) {
    reject("{}: this looks like {}, not {}", origin, description, join(wanted, " or "));
  };

  for (const Signature& foreign : kForeignOpenings) {
    if (trim(text).starts_with(foreign.mark)) refuse(foreign.description);
  }
  YamlNode tree = parse_yaml(text, origin, signature_of(DocumentKind::task_graph).mark);
  if (tree.kind == YamlNode::Kind::null) refuse("an empty file");
  if (tree.kind != YamlNode::Kind::map) refuse(tree.kind == YamlNode::Kind::list ? "a bare list" : "plain text");

  tree.take("seal");
  const Field root(tree);
  for (const DocumentKind kind : accepted) {
    // A runtime's settings are all optional, so no key tells it.
    const bool is_runtime =
        kind == DocumentKind::runtime &&
        std::ranges::none_of(kOwnKeys, [&](const Signature& other) { return root.find(other.mark).has_value(); });
    if (!is_runtime && !root.find(signature_of(kind).mark)) continue;
    check_format(root, signature_of(kind).description);
    return {kind, std::move(tree)};
  }
  for (const Signature& other : kOwnKeys) {
    if (root.find(other.mark) && &other != &signature_of(DocumentKind::runtime)) refuse(other.description);
  }
  for (const Signature& foreign : kForeignKeys) {
    if (root.find(foreign.mark)) refuse(foreign.description);
  }
  // The telling key is missing or misspelt, which the reader for the likeliest kind explains best.
  return {root.find("input") ? *std::prev(accepted.end()) : *accepted.begin(), std::move(tree)};
}

}  // namespace dagcast
