#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "core/error.hpp"
#include "core/io/tree.hpp"

namespace dagcast {

/// Typed, checked reading of a tree, which must outlive the field.
class Field {
 public:
  /// `name` and `index` start the path in messages, as in "tasks.7".
  explicit Field(const Tree& root, const char* name = "", std::uint32_t index = UINT32_MAX)
      : node_(&root), root_(&root), root_name_(name), root_index_(index) {}

  const std::string& key() const { return node_->key; }
  bool is_map() const { return node_->kind == Tree::Kind::map; }
  bool is_scalar() const { return node_->kind == Tree::Kind::scalar; }
  int line() const { return node_->line; }
  bool is_from_command_line() const { return node_->line == 0; }

  /// Refuses any other key, suggesting the nearest.
  void allow_keys(const std::vector<std::string_view>& keys) const;
  std::optional<Field> find(std::string_view key) const;
  Field require(std::string_view key) const;
  /// Calls `visit(entry, its place in keys)` for each entry, and refuses any other key.
  template <class Visit>
  void for_each_entry(std::span<const std::string_view> keys, Visit visit) const {
    require_map();
    for (const Tree& entry : node_->children) {
      const auto key =
          std::ranges::find_if(keys, [&](std::string_view one) { return one[0] == entry.key[0] && one == entry.key; });
      if (key == keys.end()) refuse_key(entry, keys);
      visit(child(entry), key - keys.begin());
    }
  }
  /// The entry that `for_each_entry` visits after `index` others.
  Field entry_at(std::size_t index) const { return child(node_->children[index]); }
  /// A map's entries; an empty value has none.
  std::vector<Field> entries() const;
  /// A list's items; an empty value has none, and a lone value is a list of one.
  std::vector<Field> items() const;
  template <class Visit>
  void for_each_item(Visit visit) const {
    if (is_scalar() || is_map()) return visit(*this);
    for (const Tree& item : node_->children) visit(child(item));
  }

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
  [[noreturn]] void refuse_key(const Tree& entry, std::span<const std::string_view> keys) const;
  std::string place_at(const Tree& written) const;
  Field(const Tree& node, const Field& parent)
      : node_(&node), root_(parent.root_), root_name_(parent.root_name_), root_index_(parent.root_index_) {}
  Field child(const Tree& node) const { return {node, *this}; }

  // The path is found only for a message, which spares a large file one string for each value.
  const Tree* node_;
  const Tree* root_;
  const char* root_name_;
  std::uint32_t root_index_;
};

}  // namespace dagcast
