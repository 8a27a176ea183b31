#include "importers/nesting.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace dagcast {

void refuse_deep_brackets(std::string_view text, const std::string& origin) {
  constexpr std::string_view kBeforeValue = " \t\r\n[{,:;";
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char mark = text[at];
    if (mark == ']' || mark == '}') depth = std::max(0, depth - 1);
    if (mark != '[' && mark != '{' && mark != '"' && mark != '\'' && mark != '#') continue;
    // In the middle of a word it is part of a name.
    if (at > 0 && kBeforeValue.find(text[at - 1]) == std::string_view::npos) continue;
    if (mark != '[' && mark != '{') {
      const char end = mark == '#' ? '\n' : mark;
      for (++at; at < text.size() && text[at] != end && text[at] != '\n'; ++at) {
        if (mark == '"' && text[at] == '\\') ++at;
      }
    } else if (++depth > kMaxNesting) {
      reject("{}:{}: the nesting is over {} deep, which is above the limit", origin,
             1 + std::ranges::count(text.substr(0, at), '\n'), kMaxNesting);
    }
  }
}

}  // namespace dagcast
