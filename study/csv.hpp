#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include "core/io/csv.hpp"

namespace dagcast {

/// On one line, and behind an apostrophe if a spreadsheet would take it for a formula.
std::string text_cell(std::string_view text);
/// With all its digits; empty if unknown.
std::string number_cell(std::optional<double> number);
/// A varied value: in SI units if it is a quantity.
std::string level_cell(std::string_view text);

void write_csv_row(std::ostream& out, const CsvRow& row);

}  // namespace dagcast
