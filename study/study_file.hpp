#pragma once

#include <string>

#include "study/study.hpp"

namespace dagcast {

inline constexpr std::int64_t kLargestSeed = (std::int64_t{1} << 53) - 1;  // exact in every JSON reader
inline constexpr std::int64_t kMostSeeds = 100'000;

/// Checks the file's own form. What its names mean is for check_grid.
Study parse_study(const std::string& text, const std::string& path);

double count_configurations(const Study& study);
/// Raises InputError if the grid is too large to run whole.
void check_size(const Study& study);

double parse_price(std::string_view text);

}  // namespace dagcast
