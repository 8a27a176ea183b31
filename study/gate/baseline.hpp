#pragma once

#include <array>
#include <map>

#include "study/csv.hpp"
#include "study/study.hpp"

namespace dagcast {

/// A figure that the gate watches.
struct GatedFigure {
  const char* name;
  const char* column;  // of results.csv
  std::optional<double> (*of)(const RunResult&);
  std::string (*format)(double);
};
extern const std::array<GatedFigure, 4> kGatedFigures;

/// By figure. A run that did not finish has none, and any other has the first.
using BaselineRun = std::array<std::optional<double>, 4>;

/// An earlier results.csv: by the cells of `identity_columns`, then by seed.
using Baseline = std::map<CsvRow, std::map<std::uint64_t, BaselineRun>>;

/// Raises InputError unless the file could be this study's results, with some run that finished.
Baseline read_baseline(const std::string& path, const Study& study);

}  // namespace dagcast
