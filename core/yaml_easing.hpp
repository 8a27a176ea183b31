#pragma once

#include <optional>
#include <string>

namespace dagcast {

/// The same document without one of the valid forms that yaml-cpp gets wrong; nothing if it has none.
std::optional<std::string> ease_for_parser(const std::string& text);

}  // namespace dagcast
