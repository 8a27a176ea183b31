#include "core/io/field.hpp"

#include "core/io/yaml.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {

namespace {

using Kind = Tree::Kind;

// With a dot before each step.
std::optional<std::string> path_between(const Tree& from, const Tree& to) {
  if (&from == &to) return "";
  for (std::size_t index = 0; index < from.children.size(); ++index) {
    if (const auto rest = path_between(from.children[index], to))
      return "." + (from.kind == Kind::map ? from.children[index].key : std::to_string(index)) + *rest;
  }
  return std::nullopt;
}

}  // namespace

void Field::require_map() const {
  if (!is_map() && node_->kind != Kind::null) fail("expected 'key: value' entries here");
}

void Field::refuse_key(const Tree& entry, std::span<const std::string_view> keys) const {
  reject("{}: {}{}", place_at(entry), unknown_name("key", entry.key, {keys.begin(), keys.end()}),
         entry.key.find(':') == std::string::npos ? "" : " (a colon needs a space after it)");
}

void Field::allow_keys(const std::vector<std::string_view>& keys) const {
  for_each_entry(keys, [](const Field& /*entry*/, std::size_t /*key*/) {});
}

std::optional<Field> Field::find(std::string_view key) const {
  require_map();
  for (const Tree& entry : node_->children) {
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
  for (const Tree& entry : node_->children) fields.push_back(child(entry));
  return fields;
}

std::vector<Field> Field::items() const {
  std::vector<Field> fields;
  for_each_item([&](const Field& item) { fields.push_back(item); });
  return fields;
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
  for (const Tree& node : node_->children)
    parts.push_back((is_map() ? yaml_string(node.key) + ": " : "") + Field(node).as_yaml());
  return is_map() ? "{" + join(parts) + "}" : "[" + join(parts) + "]";
}

std::int64_t Field::integer(std::int64_t min, std::int64_t max) const {
  return parse([&](std::string_view value) { return parse_integer(value, min, max); });
}

std::string Field::place_at(const Tree& written) const {
  const std::string where = written.line == 0 ? *written.origin : fmt::format("{}:{}", *written.origin, written.line);
  const std::string path = std::string(root_name_) +
                           (root_index_ == UINT32_MAX ? "" : fmt::format(".{}", root_index_)) +
                           path_between(*root_, *node_).value_or("");
  return path.empty() ? where : where + ": " + path.substr(*root_name_ == '\0' ? 1 : 0);
}

std::string Field::place() const { return place_at(*node_); }

void Field::fail(std::string_view cause) const { reject("{}: {}", place(), cause); }

}  // namespace dagcast
