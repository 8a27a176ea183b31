#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace dagcast {

using CsvRow = std::vector<std::string>;

/// Without the empty rows.
std::vector<CsvRow> read_csv(const std::string& path);

/// Visits the rows below the header, and puts the row's place in front of any InputError. A row of another length than
/// the header is one, whose message ends with `advice`.
void for_each_record(const std::string& path, const std::vector<CsvRow>& rows, std::string_view advice,
                     const std::function<void(const CsvRow&)>& visit);

}  // namespace dagcast
