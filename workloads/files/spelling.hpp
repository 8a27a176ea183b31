#pragma once

#include <fmt/core.h>
#include <string>
#include <string_view>
#include <vector>

namespace dagcast {

enum class Syntax : std::uint8_t { yaml, json };

/// Any text, so that it reads back unchanged.
std::string spell_text(std::string_view text, Syntax syntax);

/// A map on one line, which is built entry by entry.
class LineMap {
 public:
  explicit LineMap(Syntax syntax) : syntax_(syntax) {}

  /// The key needs no quotes in YAML. The value is a number, a truth value, or spelt already.
  template <class Value>
  LineMap& add(std::string_view key, const Value& value) {
    return add_spelt(word(key), fmt::format("{}", value));
  }
  /// For a quantity, or another word that needs no quotes in YAML.
  LineMap& add_word(std::string_view key, std::string_view value) { return add_spelt(word(key), word(value)); }
  /// Unless it is empty.
  LineMap& add_list(std::string_view key, const std::vector<std::string>& items) {
    return items.empty() ? *this : add_spelt(word(key), list(items));
  }
  LineMap& add_spelt(std::string_view key, std::string_view value);

  std::string word(std::string_view text) const {
    return syntax_ == Syntax::json ? fmt::format("\"{}\"", text) : std::string(text);
  }
  std::string list(const std::vector<std::string>& items) const;
  Syntax syntax() const { return syntax_; }
  std::string text() const { return "{" + entries_ + "}"; }

 private:
  Syntax syntax_;
  std::string entries_;
};

}  // namespace dagcast
