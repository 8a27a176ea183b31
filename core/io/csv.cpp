#include "core/io/csv.hpp"

#include <csv.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/io/files.hpp"
#include "core/io/input_file.hpp"

namespace dagcast {

std::vector<CsvRow> read_csv(const std::string& path) {
  const std::string content = read_file(path);
  const std::string_view text = skip_byte_order_mark(content);
  // Spreadsheets separate cells in one of three ways, and the header shows which.
  const std::string_view header = text.substr(0, text.find('\n'));
  const char separator =
      std::ranges::max({',', ';', '\t'}, {}, [&](char mark) { return std::ranges::count(header, mark); });
  std::vector<CsvRow> rows(1);
  const auto add_cell = [](void* bytes, std::size_t size, void* target) {
    static_cast<std::vector<CsvRow>*>(target)->back().emplace_back(static_cast<const char*>(bytes), size);
  };
  const auto end_row = [](int /*line_end*/, void* target) {
    static_cast<std::vector<CsvRow>*>(target)->emplace_back();
  };
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL);
  csv_set_delim(&parser, separator);
  const bool is_valid = csv_parse(&parser, text.data(), text.size(), add_cell, end_row, &rows) == text.size() &&
                        csv_fini(&parser, add_cell, end_row, &rows) == 0;
  csv_free(&parser);
  if (!is_valid) reject("{}: row {}: a quote is misplaced or never closed; is this UTF-8 CSV?", path, rows.size());
  std::erase_if(rows, [](const CsvRow& row) { return std::ranges::all_of(row, &std::string::empty); });
  return rows;
}

void for_each_record(const std::string& path, const std::vector<CsvRow>& rows, std::string_view advice,
                     const std::function<void(const CsvRow&)>& visit) {
  for (std::size_t index = 1; index < rows.size(); ++index) {
    const CsvRow& row = rows[index];
    const auto place = [&] { return fmt::format("{}: row {}", path, index + 1); };
    if (row.size() != rows.front().size())
      reject("{}: it has {} cells, where the header has {}{}", place(), row.size(), rows.front().size(), advice);
    with_place(place, [&] { visit(row); });
  }
}

}  // namespace dagcast
