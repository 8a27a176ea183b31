#pragma once

#include <iosfwd>

#include "study/analysis/analysis.hpp"
#include "study/csv.hpp"

namespace dagcast {

// A study's CSV files; docs/studies.md explains their columns.

void write_results(std::ostream& out, const Study& study, std::span<const RunRecord> records);
void write_summary(std::ostream& out, const Study& study, const Analysis& analysis);
void write_differences(std::ostream& out, const Study& study, const Analysis& analysis);

/// The columns that tell configurations apart: five fixed ones, then the varied paths.
CsvRow identity_columns(const Study& study);
/// `eviction` is the one that ran, if that is known.
CsvRow identity_cells(const Study& study, std::size_t configuration, const std::string& eviction);
/// Of one configuration's runs; empty if none of them finished.
const std::string& eviction_that_ran(std::span<const RunRecord> records);
inline constexpr std::size_t kEvictionColumn = 3;
inline constexpr std::size_t kFirstVariedColumn = 5;

}  // namespace dagcast
