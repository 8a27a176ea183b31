// Builds YamlNode trees from yaml-cpp's events. Its own tree keeps duplicate keys silently and takes far more memory.

#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <boost/interprocess/streams/bufferstream.hpp>
#include <map>
#include <set>

#include "core/nesting.hpp"
#include "core/text.hpp"
#include "core/yaml_easing.hpp"
#include "core/yaml_packing.hpp"

namespace dagcast {
namespace {

using Kind = YamlNode::Kind;

constexpr std::size_t kMaxDepth = 64;
// Aliases may add a fixed amount plus this many times the file's own size, which stops exponential expansion.
constexpr std::size_t kAliasBaseBytes = std::size_t{64} << 20;
constexpr std::size_t kAliasBytesPerFileByte = 100;
constexpr std::size_t kLargestAliasBytes = std::size_t{16} << 20;

// Web pages and word processors indent with it.
constexpr std::string_view kNoBreakSpace = "\u00a0";
constexpr std::string_view kNoBreakCause = "there is a no-break space (U+00A0) where YAML needs a plain one";

bool has_misplaced_space(std::string_view text) {
  return text.starts_with(kNoBreakSpace) || text.starts_with("-\u00a0") || text.find(":\u00a0") != std::string::npos;
}

// The library's own words seldom point at these two.
std::string explain(const YAML::Exception& error, std::string_view text, const std::string& origin) {
  for (int line = 0; line <= error.mark.line; ++line) {
    const std::string_view own = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), own.size() + 1));
    if (has_misplaced_space(trim(own.substr(0, own.find('#')))))
      return fmt::format("{}:{}: {}", origin, line + 1, kNoBreakCause);
    if (line == error.mark.line && own.substr(0, own.find_first_not_of(" \t")).find('\t') != std::string::npos)
      return fmt::format("{}:{}: not valid YAML: it is indented with a tab; use spaces", origin, line + 1);
  }
  return fmt::format("{}:{}: not valid YAML: {}", origin, error.mark.line + 1, error.msg);
}

std::size_t footprint_bytes(const YamlNode& node) {
  std::size_t bytes = sizeof(YamlNode) + node.key.size() + node.scalar.size();
  for (const YamlNode& child : node.children) bytes += footprint_bytes(child);
  return bytes;
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(const std::string& origin, std::size_t file_bytes, std::string_view long_list)
      : origin_(std::make_shared<const std::string>(origin)),
        alias_budget_bytes_(kAliasBaseBytes + kAliasBytesPerFileByte * file_bytes),
        long_list_(long_list) {
    root_ = node_at(YAML::Mark(), Kind::null);
  }

  YamlNode take_root() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override { anchors_.clear(); }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(node_at(mark, Kind::null), anchor); }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) fail(mark.line + 1, "an alias is used inside its own anchor");
    if (footprint_bytes(found->second) > kLargestAliasBytes)
      fail(mark.line + 1, "aliases expand to more than the limit of 16 MiB for one of them");
    add(charged_copy(found->second), YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const bool is_unquoted = tag == "?";
    if (is_unquoted && has_misplaced_space(value)) fail(mark.line + 1, kNoBreakCause);
    YamlNode node = node_at(mark, Kind::scalar);
    node.scalar = value;
    add(std::move(node), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, Kind::list, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, Kind::map, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor;
    std::optional<YamlNode> key;
  };

  [[noreturn]] void fail(int line, std::string_view cause) const { reject("{}:{}: {}", *origin_, line, cause); }

  YamlNode node_at(const YAML::Mark& mark, Kind kind) const {
    return {.kind = kind, .line = mark.line + 1, .origin = origin_};
  }

  YamlNode charged_copy(const YamlNode& node) {
    const std::size_t bytes = footprint_bytes(node);
    if (bytes > alias_budget_bytes_) fail(node.line, "aliases expand to more than 100 times the size of the file");
    alias_budget_bytes_ -= bytes;
    return node;
  }

  void open(const YAML::Mark& mark, Kind kind, YAML::anchor_t anchor) {
    if (open_.size() == kMaxDepth) fail(mark.line + 1, fmt::format("nesting is above the limit of {}", kMaxDepth));
    open_.push_back({node_at(mark, kind), anchor, std::nullopt});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    if (done.node.kind == Kind::map) finish_map(done.node);
    add(std::move(done.node), done.anchor);
  }

  void finish_map(YamlNode& map) const {
    std::set<std::string> seen;
    for (const YamlNode& entry : map.children) {
      if (!seen.insert(entry.key).second) fail(entry.line, fmt::format("key {} is given twice", quote(entry.key)));
    }
    if (!seen.contains("<<")) return;
    std::vector<YamlNode> entries;
    for (YamlNode& entry : map.children) {
      if (entry.key != "<<") {
        entries.push_back(std::move(entry));
        continue;
      }
      for (const YamlNode& source : entry.kind == Kind::list ? entry.children : std::vector{entry}) {
        if (source.kind != Kind::map) fail(entry.line, "'<<' needs a map or a list of maps");
        for (const YamlNode& inherited : source.children) {
          if (seen.insert(inherited.key).second) entries.push_back(inherited);
        }
      }
    }
    map.children = std::move(entries);
  }

  void add(YamlNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) anchors_[anchor] = charged_copy(node);
    if (open_.empty()) {
      if (node.kind == Kind::null) return;
      if (root_.kind != Kind::null) fail(node.line, "a second YAML document starts here; a file holds one");
      root_ = std::move(node);
      return;
    }
    Open& parent = open_.back();
    if (parent.node.kind == Kind::map && !parent.key) {
      if (node.kind != Kind::scalar) fail(node.line, "a key must be plain text; put it in quotes");
      parent.key = std::move(node);
      return;
    }
    if (parent.key) {
      node.key = std::move(parent.key->scalar);
      node.line = parent.key->line;
      parent.key.reset();
    }
    // A list with an anchor may be read elsewhere too.
    if (open_.size() == 2 && parent.node.kind == Kind::list && parent.anchor == YAML::NullAnchor && open_[0].key &&
        !long_list_.empty() && open_[0].key->scalar == long_list_)
      pack(node);
    parent.node.children.push_back(std::move(node));
  }

  std::shared_ptr<const std::string> origin_;
  std::size_t alias_budget_bytes_;
  std::string_view long_list_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, YamlNode> anchors_;
  YamlNode root_;
};

}  // namespace

YamlNode parse_yaml(const std::string& text, const std::string& origin, std::string_view long_list) {
  // yaml-cpp reports empty documents for ever after some stray characters.
  constexpr int kMaxDocuments = 16;
  if (const std::optional<std::string> eased = ease_for_parser(text)) return parse_yaml(*eased, origin, long_list);
  refuse_deep_brackets(text, origin);
  boost::interprocess::ibufferstream in(text.data(), text.size());
  TreeBuilder builder(origin, text.size(), long_list);
  try {
    YAML::Parser parser(in);
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == kMaxDocuments) reject("{}: not valid YAML: there is a stray character at the top level", origin);
    }
  } catch (const YAML::Exception& error) {
    throw InputError(explain(error, text, origin));
  }
  return builder.take_root();
}

std::string yaml_string(std::string_view text) {
  // Most names need no quotes, and an emitter is slow to make.
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '(' || c == ')';
  };
  if (!text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 && lower_case(text) != "null" &&
      std::ranges::all_of(text, is_plain))
    return std::string(text);
  YAML::Emitter out;
  // Inside a flow sequence the emitter also quotes commas and brackets.
  out << YAML::Flow << YAML::BeginSeq << std::string(text) << YAML::EndSeq;
  return {out.c_str() + 1, out.size() - 2};
}

}  // namespace dagcast
