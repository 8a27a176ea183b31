#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dagcast {

/// As parse_bytes, for use beside the other parsers.
double parse_size(std::string_view text);

/// A quantity in SI units, such as 4294967296 for "4GiB"; nothing for other text.
std::optional<double> in_si_units(std::string_view text);

/// Whether both are quantities of one kind, such as sizes.
bool are_comparable(std::string_view one, std::string_view other);

/// The values of "1GiB to 2GiB by 256MiB" or "8 to 512 by x2". Any other text is its own one value.
std::vector<std::string> expand_range(const std::string& typed);

}  // namespace dagcast
