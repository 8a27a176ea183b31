#pragma once

#include <iosfwd>
#include <span>

#include "study/gate/baseline.hpp"

namespace dagcast {

/// How one configuration fared.
struct GateCase {
  enum class Kind : std::uint8_t { passed, improved, added, inconclusive, regressed, missing, failed };

  std::string name;
  Kind kind;
  std::string detail;
  double runs_needed = 0;  // to settle one that is inconclusive

  bool fails() const { return kind >= Kind::regressed; }
  std::string_view kind_name() const;
};

/// Sets each configuration's makespan, energy and latency beside the baseline's, seed by seed. It has regressed if one
/// is clearly worse by more than the tolerance. With an empty baseline only unfinished runs fail.
std::vector<GateCase> check_against(const Study& study, std::span<const RunRecord> records, Baseline baseline,
                                    double tolerance);

void write_junit(std::ostream& out, const std::string& suite_name, const std::vector<GateCase>& cases);

}  // namespace dagcast
