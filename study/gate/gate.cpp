#include "study/gate/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "core/units.hpp"
#include "study/tables.hpp"

namespace dagcast {
namespace {

using Kind = GateCase::Kind;
using BaselineRuns = Baseline::mapped_type;

// A spreadsheet keeps 15 digits, which must not fail a tolerance of 0%.
constexpr double kRoundingShare = 1e-12;

// Without the eviction policy unless the study chooses it, so that the name is the same when the runs fail.
std::string name_case(const Study& study, const CsvRow& cells) {
  const CsvRow columns = identity_columns(study);
  std::vector<std::string> parts;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (column != kEvictionColumn || !study.factors.back().levels.front().text.empty())
      parts.push_back(columns[column] + "=" + cells[column]);
  }
  return join(parts, " ");
}

// Runs that all failed do not tell their eviction policy, so a blank one matches any.
std::optional<BaselineRuns> take_match(Baseline& baseline, CsvRow cells, const std::vector<std::string>& evictions) {
  for (const std::string& eviction :
       cells[kEvictionColumn].empty() ? evictions : std::vector{cells[kEvictionColumn], std::string()}) {
    cells[kEvictionColumn] = eviction;
    if (auto entry = baseline.extract(cells)) return std::move(entry.mapped());
  }
  return std::nullopt;
}

struct Totals {
  const char* figure;
  std::string (*format)(double);
  double now = 0;
  double before = 0;
  double count = 0;

  void add(double value, double baseline_value) {
    now += value;
    before += baseline_value;
    ++count;
  }
};

std::pair<Kind, std::string> compare(const Study& study, std::span<const RunRecord> records,
                                     const BaselineRuns& earlier, double tolerance) {
  std::array totals{Totals{"makespan", format_seconds}, Totals{"energy", format_joules}};
  for (const auto& [seed, run] : earlier) {
    if (!run.makespan_s) continue;
    if (seed - study.first_seed >= records.size())
      return {Kind::missing, fmt::format("the study no longer runs seed {}", seed)};
    const RunResult& result = records[seed - study.first_seed].result;
    totals[0].add(result.makespan_s, *run.makespan_s);
    if (!run.energy_j) continue;
    if (!result.energy_j) return {Kind::missing, "its energy is no longer known"};
    totals[1].add(*result.energy_j, *run.energy_j);
  }
  if (totals[0].count == 0) return {Kind::added, "it did not finish in the baseline"};
  Kind kind = Kind::passed;
  std::vector<std::string> changes;
  for (const Totals& total : totals) {
    if (std::abs(total.now - total.before) <= (tolerance + kRoundingShare) * total.before) continue;
    kind = std::max(kind, total.now > total.before ? Kind::regressed : Kind::improved);
    changes.push_back(fmt::format("{} went from {} to {} ({:+.3g}%)", total.figure,
                                  total.format(total.before / total.count), total.format(total.now / total.count),
                                  100 * (total.now / total.before - 1)));
  }
  return {kind, join(changes)};
}

}  // namespace

std::string_view GateCase::kind_name() const {
  constexpr std::array kNames{"passed", "improved", "new", "regressed", "missing", "failed"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::vector<GateCase> check_against(const Study& study, std::span<const RunRecord> records, Baseline baseline,
                                    double tolerance) {
  const Kind unmatched = baseline.empty() ? Kind::passed : Kind::added;
  std::vector<std::string> evictions;
  for (const auto& entry : baseline) append_new(evictions, {entry.first[kEvictionColumn]});

  std::vector<GateCase> cases;
  for (std::size_t configuration = 0; configuration < study.configuration_count(); ++configuration) {
    const std::span<const RunRecord> own = records.subspan(configuration * study.runs, study.runs);
    const CsvRow cells = identity_cells(study, configuration, eviction_that_ran(own));
    const std::optional<BaselineRuns> earlier = take_match(baseline, cells, evictions);
    GateCase& one = cases.emplace_back(GateCase{name_case(study, cells), unmatched});
    const auto bad = std::ranges::find_if(own, [](const RunRecord& run) { return run.status != RunStatus::ok; });
    if (bad != own.end()) {
      one.kind = bad->status == RunStatus::missing ? Kind::missing : Kind::failed;
      one.detail = fmt::format("seed {}: {}", study.first_seed + (bad - own.begin()), text_cell(bad->cause));
    } else if (earlier) {
      std::tie(one.kind, one.detail) = compare(study, own, *earlier, tolerance);
    }
  }
  for (const auto& entry : baseline) {
    cases.push_back(
        {name_case(study, entry.first), Kind::missing,
         fmt::format("the baseline has it, with eviction {}, and the study does not", entry.first[kEvictionColumn])});
  }
  return cases;
}

}  // namespace dagcast
