#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dagcast {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// "a, b and c"
std::string join_as_list(std::vector<std::string> parts);

/// With a question mark for each control character.
std::string printable(std::string_view text);

/// A user's text in quotes for a message: shortened, with control characters escaped.
std::string quote(std::string_view text);

/// The known name that `name` is most likely a misspelling of, if any is close.
std::optional<std::string> nearest_name(std::string_view name, const std::vector<std::string>& known);

/// "unknown WHAT 'name'", followed by the nearest known name or, failing that, the known ones.
std::string unknown_name(std::string_view what, std::string_view name, const std::vector<std::string>& known);

}  // namespace dagcast
