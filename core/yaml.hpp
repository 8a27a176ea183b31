#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace dagcast {

/// A YAML value that remembers where it was written, so that every complaint names the file, line and field.
struct YamlNode {
  enum class Kind : std::uint8_t { null, scalar, list, map, packed };

  Kind kind = Kind::null;
  int line = 0;     // from 1; 0 for a value from the command line
  std::string key;  // for an entry of a map
  std::string scalar;
  std::vector<YamlNode> children;
  std::shared_ptr<const std::string> origin;

  /// A map's entry, which is added without a value if it is missing.
  YamlNode& entry(std::string_view name);
  /// Removes a map's entry, and returns it; without a value if it is missing.
  YamlNode take(std::string_view name);
  /// Gives a map the entries of `base` that it lacks, at every depth.
  void inherit(const YamlNode& base);
};

/// Aliases and `<<` merges are expanded. Raises InputError on bad syntax or a key given twice. The items of the
/// top-level list `long_list` are packed, and only `for_each_item` reads them.
YamlNode parse_yaml(const std::string& text, const std::string& origin, std::string_view long_list = {});

/// Applies one "dotted.path=value". The value is YAML; `null` removes the field.
void apply_override(YamlNode& root, const std::string& assignment);

/// Text as a YAML scalar that reads back unchanged.
std::string yaml_string(std::string_view text);

/// Typed, checked reading of a node. The node must outlive the field.
class Field {
 public:
  explicit Field(const YamlNode& node, std::string path = "") : node_(&node), path_(std::move(path)) {}

  const std::string& key() const { return node_->key; }
  bool is_map() const { return node_->kind == YamlNode::Kind::map; }
  bool is_from_command_line() const { return node_->line == 0; }

  /// Refuses any other key, suggesting the nearest.
  void allow_keys(const std::vector<std::string_view>& keys) const;
  std::optional<Field> find(std::string_view key) const;
  Field require(std::string_view key) const;
  /// A map's entries; an empty value has none.
  std::vector<Field> entries() const;
  /// A list's items; an empty value has none, and a lone value is a list of one.
  std::vector<Field> items() const;
  /// The same, one at a time. Each field lasts for its call only.
  void for_each_item(const std::function<void(const Field& item, std::size_t index)>& visit) const;

  const std::string& text() const;
  /// Any value, as one line of YAML.
  std::string as_yaml() const;
  std::int64_t integer(std::int64_t min, std::int64_t max) const;

  template <class Parser>
  auto parse(Parser parser) const {
    const std::string& value = text();
    return with_place([&] { return place(); }, [&] { return parser(value); });
  }

  /// Sets `target` from the entry `key` if there is one.
  template <class Target, class Parser>
  void read(std::string_view key, Target& target, Parser parser) const {
    if (const auto field = find(key)) target = field->parse(parser);
  }

  /// "file:line: dotted.path"
  std::string place() const;
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  void require_map() const;
  Field child(const YamlNode& node) const;

  const YamlNode* node_;
  std::string path_;
};

}  // namespace dagcast
