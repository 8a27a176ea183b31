#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "platforms/platform.hpp"

namespace dagcast {

/// Reads a platform file's text, after applying each "dotted.path=value" of `overrides` to it. A `runtime`, by
/// name or file, first replaces the platform's own.
Platform parse_platform(const std::string& text, const std::string& origin,
                        const std::vector<std::string>& overrides = {}, const std::string& runtime = {});

/// Figures keep seven significant digits.
void write_platform(std::ostream& out, const Platform& platform);

}  // namespace dagcast
