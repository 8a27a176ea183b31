#include "study/csv.hpp"

#include <iomanip>

#include "core/error.hpp"
#include "core/text.hpp"
#include "study/study.hpp"

namespace dagcast {

std::string text_cell(std::string_view text) {
  std::vector<std::string> lines = split(trim(text), '\n');
  for (std::string& line : lines) line = printable(trim(line));
  return (lines.front().find_first_of("=+-@") == 0 ? "'" : "") + join(lines, " ");
}

std::string number_cell(std::optional<double> number) { return number ? fmt::format("{}", *number) : ""; }

std::string level_cell(std::string_view text) {
  if (std::string word = lower_case(text); word == "true" || word == "false") return word;
  const std::optional<double> value = in_si_units(text);
  return value ? number_cell(value) : text_cell(text);
}

void write_csv_row(std::ostream& out, const CsvRow& row) {
  for (const std::string& cell : row) {
    if (cell.find_first_of(",;\"") == std::string::npos) {
      out << cell;
    } else {
      out << std::quoted(cell, '"', '"');
    }
    out << (&cell == &row.back() ? '\n' : ',');
  }
}

}  // namespace dagcast
