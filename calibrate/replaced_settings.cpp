#include "calibrate/replaced_settings.hpp"

#include <sstream>

#include "core/io/document.hpp"
#include "core/text.hpp"
#include "platforms/files/platform_file.hpp"

namespace dagcast {
namespace {

using ValueByPath = std::map<std::string, std::string>;

std::string text_of(const Tree& node) {
  if (node.kind == Tree::Kind::scalar) return node.scalar;
  std::vector<std::string> parts;
  parts.reserve(node.children.size());
  for (const Tree& child : node.children) parts.push_back(text_of(child));
  return "[" + join(parts) + "]";
}

void add_values(const Tree& block, const std::string& prefix, ValueByPath& values) {
  for (const Tree& entry : block.children) {
    const std::string path = prefix + entry.key;
    // These tables grow by rules of their own.
    if (path == "sources" || path == "links" || path == "kernels" || path == "fits") continue;
    if (entry.kind == Tree::Kind::map)
      add_values(entry, path + ".", values);
    else if (entry.kind != Tree::Kind::null)
      values[path] = text_of(entry);
  }
}

ValueByPath settings_in(const std::string& text) {
  ValueByPath values;
  add_values(parse_tree(text, "the platform"), "", values);
  return values;
}

ValueByPath settings_of(const Platform& platform) {
  std::ostringstream text;
  write_platform(text, platform);
  return settings_in(text.str());
}

}  // namespace

ValueByPath replaced_settings(const std::string& text, const Platform& before, const Platform& after) {
  ValueByPath written_before = settings_of(before);
  ValueByPath written_after = settings_of(after);
  // The text has the user's spelling, and the settings that repeat a default.
  ValueByPath replaced = settings_in(text);
  replaced.insert(written_before.begin(), written_before.end());
  std::erase_if(replaced,
                [&](const auto& setting) { return written_before[setting.first] == written_after[setting.first]; });
  return replaced;
}

}  // namespace dagcast
