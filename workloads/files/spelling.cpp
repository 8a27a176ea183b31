#include "workloads/files/spelling.hpp"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "core/io/yaml.hpp"
#include "core/text.hpp"

namespace dagcast {

std::string spell_text(std::string_view text, Syntax syntax) {
  if (syntax == Syntax::yaml) return yaml_string(text);
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer>(buffer).String(text.empty() ? "" : text.data(), text.size());
  return {buffer.GetString(), buffer.GetSize()};
}

// JSON is for large graphs, so it goes without spaces.
LineMap& LineMap::add_spelt(std::string_view key, std::string_view value) {
  const std::string_view space = syntax_ == Syntax::json ? "" : " ";
  if (!entries_.empty()) entries_.append(",").append(space);
  entries_.append(key).append(":").append(space).append(value);
  return *this;
}

std::string LineMap::list(const std::vector<std::string>& items) const {
  return "[" + join(items, syntax_ == Syntax::json ? "," : ", ") + "]";
}

}  // namespace dagcast
