#include "core/io/tree.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/io/yaml.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {

namespace {

using Kind = Tree::Kind;

void mark_as_command_line(Tree& node) {
  node.line = 0;
  for (Tree& child : node.children) mark_as_command_line(child);
}

// The position of `step` among a node's children; their count if a map has no such key.
std::size_t child_position(const Tree& parent, const std::string& step) {
  if (parent.kind == Kind::scalar) reject("{} holds a single value, not a field {}", quote(parent.key), quote(step));
  if (parent.kind == Kind::list) {
    return with_place([&] { return fmt::format("{} is a list, indexed from 0", quote(parent.key)); },
                      [&] { return parse_integer(step, 0, std::ssize(parent.children) - 1); });
  }
  return std::ranges::find(parent.children, step, &Tree::key) - parent.children.begin();
}

void assign_path(Tree& root, const std::vector<std::string>& steps, Tree value) {
  const bool removing = value.kind == Kind::null;
  Tree* node = &root;
  for (const std::string& step : steps) {
    if (step.empty()) reject("the path has an empty part");
    if (node->kind == Kind::null) node->kind = Kind::map;
    const std::size_t position = child_position(*node, step);
    if (position == node->children.size()) {
      std::vector<std::string> keys;
      for (const Tree& entry : node->children) keys.push_back(entry.key);
      if (removing) throw InputError(unknown_name("key", step, keys));
      node->children.push_back({.key = step, .origin = value.origin});
    }
    if (removing && &step == &steps.back()) {
      node->children.erase(node->children.begin() + static_cast<std::ptrdiff_t>(position));
      return;
    }
    node = &node->children[position];
  }
  value.key = node->key;
  *node = std::move(value);
}

}  // namespace

Tree& Tree::entry(std::string_view name) {
  if (kind == Kind::null) kind = Kind::map;
  const auto found = std::ranges::find(children, name, &Tree::key);
  return found != children.end()
             ? *found
             : children.emplace_back(Tree{.line = line, .key = std::string(name), .origin = origin});
}

Tree Tree::take(std::string_view name) {
  Tree taken = entry(name);
  std::erase_if(children, [&](const Tree& child) { return child.key == name; });
  return taken;
}

void Tree::inherit(const Tree& base) {
  if (kind == Kind::null) {
    std::string own_key = std::move(key);
    *this = base;
    key = std::move(own_key);
  } else if (kind == Kind::map && base.kind == Kind::map) {
    for (const Tree& child : base.children) entry(child.key).inherit(child);
  }
}

bool Tree::has_same_value(const Tree& other) const {
  if (kind != other.kind) return false;
  if (kind == Kind::scalar) return scalar == other.scalar;
  return std::ranges::equal(children, other.children, [&](const Tree& own, const Tree& others) {
    return (kind == Kind::list || own.key == others.key) && own.has_same_value(others);
  });
}

void apply_override(Tree& root, const std::string& assignment) {
  const std::string origin = "--set " + assignment;
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos || trim(assignment.substr(equals + 1)).empty()) {
    reject("{}: write it as PATH=VALUE, such as devices.gpu.count=4", origin);
  }
  Tree value = parse_yaml(assignment.substr(equals + 1), origin);
  mark_as_command_line(value);
  const std::vector<std::string> steps = split(trim(assignment.substr(0, equals)), '.');
  with_place([&] { return std::string(origin); }, [&] { assign_path(root, steps, std::move(value)); });
}

}  // namespace dagcast
