#include "importers/nesting.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace dagcast {

void refuse_deep_brackets(std::string_view text, const std::string& origin) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char mark = text[at];
    if (mark == ']' || mark == '}') {
      depth = std::max(0, depth - 1);
    } else if (mark == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if ((mark == '[' || mark == '{') && ++depth > kMaxNesting) {
      reject("{}:{}: the nesting is over {} deep, which is above the limit", origin,
             1 + std::ranges::count(text.substr(0, at), '\n'), kMaxNesting);
    }
  }
}

}  // namespace dagcast
