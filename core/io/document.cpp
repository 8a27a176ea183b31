#include "core/io/document.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/io/input_file.hpp"
#include "core/io/parsers.hpp"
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

Document identify(const TextStream& text, const std::string& origin, std::initializer_list<DocumentKind> accepted,
                  const ItemReader& reader) {
  std::vector<std::string> wanted;
  for (const DocumentKind kind : accepted) wanted.emplace_back(signature_of(kind).description);
  const auto refuse = [&](std::string_view description) {
    reject("{}: this looks like {}, not {}", origin, description, join(wanted, " or "));
  };

  for (const Signature& foreign : kForeignOpenings) {
    if (trim(text.head).starts_with(foreign.mark)) refuse(foreign.description);
  }
  TreeBuilder builder(origin, reader);
  (is_json(text) ? read_json : read_yaml)(text, builder);
  Tree tree = builder.take_root();
  if (tree.kind == Tree::Kind::null) refuse("an empty file");
  if (tree.kind != Tree::Kind::map) refuse(tree.kind == Tree::Kind::list ? "a bare list" : "plain text");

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

// A fault in an item counts only once the file is known to be a graph of a format that we read.
Document read_stream(const TextStream& text, const std::string& origin, std::initializer_list<DocumentKind> accepted,
                     const ItemReader& reader) {
  std::optional<std::string> fault;
  Document document = identify(text, origin, accepted, [&](Section section, const Field& item) {
    try {
      if (reader && !fault) reader(section, item);
    } catch (const InputError& error) {
      fault = error.what();
    }
  });
  if (fault && document.kind == DocumentKind::task_graph) throw InputError(*fault);
  return document;
}

}  // namespace

Document parse_document(const std::string& text, const std::string& origin,
                        std::initializer_list<DocumentKind> accepted, const ItemReader& reader) {
  return read_stream({text}, origin, accepted, reader);
}

Document read_document(const std::string& path, std::initializer_list<DocumentKind> accepted,
                       const ItemReader& reader) {
  constexpr std::size_t kHeadBytes = 1 << 20;
  constexpr std::size_t kBlockBytes = 1 << 16;
  InputFile file(path);
  std::string head(kHeadBytes, '\0');
  head.resize(file.read(head));
  std::string block(kBlockBytes, '\0');
  TextStream text{head};
  if (head.size() == kHeadBytes) text.read_more = [&] { return std::string_view(block.data(), file.read(block)); };
  std::error_code no_size;
  if (std::filesystem::file_size(path, no_size) > INT32_MAX && !no_size && !is_json(text))
    reject("{}: the file is above the limit of 2 GiB; only a graph in JSON may be larger", path);
  return read_stream(text, path, accepted, reader);
}

}  // namespace dagcast
