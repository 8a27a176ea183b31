#include "core/yaml.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "core/yaml_packing.hpp"

namespace dagcast {
namespace {

using Kind = YamlNode::Kind;

void mark_as_command_line(YamlNode& node) {
  node.line = 0;
  for (YamlNode& child : node.children) mark_as_command_line(child);
}

// The position of `step` among a node's children; their count if a map has no such key.
std::size_t child_position(const YamlNode& parent, const std::string& step) {
  if (parent.kind == Kind::scalar) reject("{} holds a single value, not a field {}", quote(parent.key), quote(step));
  if (parent.kind == Kind::list) {
    return with_place([&] { return fmt::format("{} is a list, indexed from 0", quote(parent.key)); },
                      [&] { return parse_integer(step, 0, std::ssize(parent.children) - 1); });
  }
  return std::ranges::find(parent.children, step, &YamlNode::key) - parent.children.begin();
}

void assign_path(YamlNode& root, const std::vector<std::string>& steps, YamlNode value) {
  const bool removing = value.kind == Kind::null;
  YamlNode* node = &root;
  for (const std::string& step : steps) {
    if (step.empty()) reject("the path has an empty part");
    if (node->kind == Kind::null) node->kind = Kind::map;
    const std::size_t position = child_position(*node, step);
    if (position == node->children.size()) {
      std::vector<std::string> keys;
      for (const YamlNode& entry : node->children) keys.push_back(entry.key);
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

YamlNode& YamlNode::entry(std::string_view name) {
  if (kind == Kind::null) kind = Kind::map;
  const auto found = std::ranges::find(children, name, &YamlNode::key);
  return found != children.end()
             ? *found
             : children.emplace_back(YamlNode{.line = line, .key = std::string(name), .origin = origin});
}

YamlNode YamlNode::take(std::string_view name) {
  YamlNode taken = entry(name);
  std::erase_if(children, [&](const YamlNode& child) { return child.key == name; });
  return taken;
}

void YamlNode::inherit(const YamlNode& base) {
  if (kind == Kind::null) {
    std::string own_key = std::move(key);
    *this = base;
    key = std::move(own_key);
  } else if (kind == Kind::map && base.kind == Kind::map) {
    for (const YamlNode& child : base.children) entry(child.key).inherit(child);
  }
}

void apply_override(YamlNode& root, const std::string& assignment) {
  const std::string origin = "--set " + assignment;
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos || trim(assignment.substr(equals + 1)).empty()) {
    reject("{}: write it as PATH=VALUE, such as devices.gpu.count=4", origin);
  }
  YamlNode value = parse_yaml(assignment.substr(equals + 1), origin);
  mark_as_command_line(value);
  const std::vector<std::string> steps = split(trim(assignment.substr(0, equals)), '.');
  with_place([&] { return std::string(origin); }, [&] { assign_path(root, steps, std::move(value)); });
}

void Field::require_map() const {
  if (!is_map() && node_->kind != Kind::null) fail("expected 'key: value' entries here");
}

Field Field::child(const YamlNode& node) const {
  return Field(node, path_.empty() ? node.key : path_ + "." + node.key);
}

void Field::allow_keys(const std::vector<std::string_view>& keys) const {
  require_map();
  for (const YamlNode& entry : node_->children) {
    if (std::ranges::find(keys, entry.key) != keys.end()) continue;
    std::string cause = unknown_name("key", entry.key, {keys.begin(), keys.end()});
    if (entry.key.find(':') != std::string::npos) cause += " (a colon needs a space after it)";
    Field(entry, path_).fail(cause);
  }
}

std::optional<Field> Field::find(std::string_view key) const {
  require_map();
  for (const YamlNode& entry : node_->children) {
    if (entry.key == key) return child(entry);
  }
  return std::nullopt;
}

Field Field::require(std::string_view key) const {
  std::optional<Field> field = find(key);
  if (!field) fail(fmt::format("'{}' is missing", key));
  return *field;
}

std::vector<Field> Field::entries() const {
  require_map();
  std::vector<Field> fields;
  fields.reserve(node_->children.size());
  for (const YamlNode& entry : node_->children) fields.push_back(child(entry));
  return fields;
}

std::vector<Field> Field::items() const {
  if (node_->kind == Kind::scalar || is_map()) return {*this};
  std::vector<Field> fields;
  fields.reserve(node_->children.size());
  for (const YamlNode& item : node_->children) fields.emplace_back(item, fmt::format("{}.{}", path_, fields.size()));
  return fields;
}

void Field::for_each_item(const std::function<void(const Field&, std::size_t)>& visit) const {
  if (node_->kind == Kind::scalar || is_map()) return visit(*this, 0);
  for (std::size_t index = 0; index < node_->children.size(); ++index) {
    const YamlNode& item = node_->children[index];
    const YamlNode whole = item.kind == Kind::packed ? unpacked(item) : item;
    visit(Field(whole, fmt::format("{}.{}", path_, index)), index);
  }
}

const std::string& Field::text() const {
  if (node_->kind == Kind::null) fail("the value is missing");
  if (node_->kind != Kind::scalar) fail("expected a single value here");
  return node_->scalar;
}

std::string Field::as_yaml() const {
  if (node_->kind == Kind::null) return "null";
  if (node_->kind == Kind::scalar) return yaml_string(node_->scalar);
  std::vector<std::string> parts;
  parts.reserve(node_->children.size());
  for (const YamlNode& node : node_->children)
    parts.push_back((is_map() ? yaml_string(node.key) + ": " : "") + Field(node).as_yaml());
  return is_map() ? "{" + join(parts) + "}" : "[" + join(parts) + "]";
}

std::int64_t Field::integer(std::int64_t min, std::int64_t max) const {
  return parse([&](std::string_view value) { return parse_integer(value, min, max); });
}

std::string Field::place() const {
  const std::string where = is_from_command_line() ? *node_->origin : fmt::format("{}:{}", *node_->origin, node_->line);
  return path_.empty() ? where : where + ": " + path_;
}

void Field::fail(std::string_view cause) const { reject("{}: {}", place(), cause); }

}  // namespace dagcast
