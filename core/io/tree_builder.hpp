#pragma once

#include <functional>
#include <utility>

#include "core/io/field.hpp"

namespace dagcast {

/// A graph file's two long sections, which would not fit in memory as a tree.
enum class Section : std::uint8_t { data, tasks };
/// Gets each item of such a section in turn. The field lasts for the call only.
using ItemReader = std::function<void(Section, const Field&)>;

/// Builds a tree from a parser's events, and checks what YAML and JSON have in common.
class TreeBuilder {
 public:
  /// With a `reader`, the items of the long sections go to that, and are left out of the tree.
  TreeBuilder(const std::string& origin, ItemReader reader);

  bool expects_key() const { return !open_.empty() && open_.back().value->kind == Tree::Kind::map && !has_key_; }
  void add_key(std::string_view key, int line) {
    overwrite(add_child(line).key, key);
    has_key_ = true;
  }
  /// A scalar or a null. Each of these references lasts until the next event.
  [[gnu::always_inline]] const Tree& add_leaf(Tree::Kind kind, std::string_view text, int line) {
    Tree& value = start_value(kind, line);
    if (value.kind != kind) return value;
    overwrite(value.scalar, text);
    value.children.clear();
    end_value(value);
    return value;
  }
  void add_copy(const Tree& value);
  /// What is `kept_whole` stays in the tree, even if it is a long section.
  void open(Tree::Kind kind, int line, bool is_kept_whole = false);
  const Tree& close();

  [[noreturn]] void fail(int line, std::string_view cause) const { reject("{}:{}: {}", *origin_, line, cause); }
  const std::string& origin() const { return *origin_; }
  Tree take_root() { return std::move(root_); }

 private:
  struct Open {
    Tree* value;
    bool is_key;
    std::size_t children = 0;  // any further ones are left from an earlier item, and save allocations
  };

  Tree& add_child(int line) {
    Open& parent = open_.back();
    if (parent.children == parent.value->children.size()) [[unlikely]]
      parent.value->children.emplace_back().origin = origin_;
    Tree& child = parent.value->children[parent.children++];
    child.line = line;
    return child;
  }
  Tree& start_value(Tree::Kind kind, int line) {
    if (open_.empty()) return start_root(kind, line);
    if (expects_key()) fail(line, "a key must be plain text; put it in quotes");
    const bool is_entry = std::exchange(has_key_, false);
    Tree& value = is_entry ? open_.back().value->children[open_.back().children - 1] : add_child(line);
    if (!is_entry) value.key.clear();
    value.kind = kind;
    return value;
  }
  void end_value(const Tree& value) {
    if (section_ && open_.size() == 2) hand_over(value);
  }
  // An item's texts mostly have the lengths of the one before, and then a plain copy is several times quicker.
  [[gnu::always_inline]] static void overwrite(std::string& target, std::string_view text) {
    if (target.size() != text.size()) target.resize(text.size());
    text.copy(target.data(), text.size());
  }
  Tree& start_root(Tree::Kind kind, int line);
  void hand_over(const Tree& item);
  void check_keys(Tree& map) const;
  void merge_keys(Tree& map) const;

  std::shared_ptr<const std::string> origin_;
  ItemReader reader_;
  Tree root_;
  std::vector<Open> open_;
  bool has_key_ = false;
  std::optional<Section> section_;  // the one that is open
  std::uint32_t tasks_ = 0;
  std::string datum_path_;
};

}  // namespace dagcast
