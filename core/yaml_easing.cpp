#include "core/yaml_easing.hpp"

#include <fmt/core.h>

#include <charconv>

#include "core/text.hpp"

namespace dagcast {
namespace {

// It would read on, as part of a comment or a value.
std::optional<std::string> without_lone_returns(const std::string& text) {
  std::optional<std::string> eased;
  const bool is_utf16 = text.substr(0, 4).find('\0') != std::string::npos;
  if (is_utf16) return eased;
  for (std::size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    if (text[at + 1] == '\n') continue;
    if (!eased) eased = text;
    (*eased)[at] = '\n';
  }
  return eased;
}

// 0 unless the text starts with an escape such as \ud83d.
unsigned escaped_unit(std::string_view text) {
  unsigned unit = 0;
  if (text.size() >= 6 && text.starts_with("\\u")) std::from_chars(&text[2], &text[5] + 1, unit, 16);
  return unit;
}

// The mark keeps it from holding every token, in case the whole were a key. It also lacks JSON's surrogate pairs.
std::string json_as_yaml(std::string_view text) {
  std::string eased = "--- ";
  for (std::size_t at = 0; (at = text.find('\\')) != std::string_view::npos;) {
    eased += text.substr(0, at);
    text.remove_prefix(at);
    const unsigned high = escaped_unit(text) - 0xd800;
    const unsigned low = high < 0x400 ? escaped_unit(text.substr(6)) - 0xdc00 : 0x400;
    eased += low < 0x400 ? fmt::format("\\U{:08x}", 0x10000 + (high << 10 | low)) : std::string(text.substr(0, 2));
    text.remove_prefix(low < 0x400 ? 12 : std::min<std::size_t>(2, text.size()));
  }
  return eased += text;
}

}  // namespace

std::optional<std::string> ease_for_parser(const std::string& text) {
  return trim(text).starts_with('{') ? json_as_yaml(text) : without_lone_returns(text);
}

}  // namespace dagcast
