#pragma once

#include <string>
#include <string_view>

namespace dagcast {

/// For other tools' files. Our own have a lower limit.
inline constexpr int kMaxNesting = 1000;

/// Raises InputError if the brackets of JSON text nest deeper. Its parser would run out of memory or of stack before it
/// told.
void refuse_deep_brackets(std::string_view text, const std::string& origin);

}  // namespace dagcast
