#include "study/gate/gate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "core/registry.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "sim/engine.hpp"
#include "sim/scenario/noise.hpp"
#include "study/analysis/statistics.hpp"
#include "study/analysis/tables.hpp"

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

/// One figure of one configuration, now and in the baseline, seed by seed.
struct Pairs {
  std::vector<double> now;
  std::vector<double> before;
};

/// What is the same for all of a study's configurations.
struct Rule {
  double tolerance;
  double comparisons;
  bool is_exact;  // the runs have no noise, so one of them tells all
};

struct Judgement {
  Kind kind = Kind::passed;
  std::string detail;
  double runs_needed = 0;
};

std::vector<double> scaled(std::vector<double> figures, double factor) {
  for (double& figure : figures) figure *= factor;
  return figures;
}

// The runs are enough once their margin is half the tolerance, for no change and a change of that size then lie well
// apart. A change just beyond the tolerance takes more.
Judgement judge_figure(const GatedFigure& figure, const Pairs& pairs, const Rule& rule) {
  const auto is_same = [](double one, double other) { return std::abs(one - other) <= kRoundingShare * other; };
  if (std::ranges::equal(pairs.now, pairs.before, is_same)) return {};
  const double before = estimate_mean(pairs.before).mean;
  const double now = estimate_mean(pairs.now).mean;
  const double unknown_margin = rule.is_exact ? 0 : std::numeric_limits<double>::infinity();
  const std::vector<double> ceiling = scaled(pairs.before, 1 + rule.tolerance + kRoundingShare);
  const Estimate excess = paired_difference(pairs.now, ceiling, rule.comparisons).gap;
  const Estimate saving = paired_difference(scaled(pairs.before, 1 - rule.tolerance), pairs.now, rule.comparisons).gap;
  const double margin = excess.margin.value_or(unknown_margin);
  const std::string detail = fmt::format("{} went from {} to {} ({:+.3g}%{})", figure.name, figure.format(before),
                                         figure.format(now), 100 * (now / before - 1),
                                         excess.margin > 0 ? fmt::format(" +/- {:.2f}%", 100 * margin / before) : "");
  if (excess.mean > margin) return {Kind::regressed, detail};
  if (saving.mean > saving.margin.value_or(unknown_margin)) return {Kind::improved, detail};

  const double enough = rule.tolerance * before / 2;
  if (excess.mean + margin <= 0 || (excess.mean <= 0 && margin <= enough)) return {};
  if (!excess.margin) return {Kind::inconclusive, detail, kFirstGuessOfSeeds};
  const double wanted = enough > 0 && margin > enough ? enough : std::abs(excess.mean) / 2;
  return {Kind::inconclusive, detail, pairs_needed(pairs.now, ceiling, rule.comparisons, wanted)};
}

Judgement compare(const Study& study, std::span<const RunRecord> records, const BaselineRuns& earlier,
                  const Rule& rule) {
  std::array<Pairs, std::tuple_size_v<BaselineRun>> figures;
  for (const auto& [seed, run] : earlier) {
    if (!run.front()) continue;
    if (seed - study.first_seed >= records.size())
      return {Kind::missing, fmt::format("the study no longer runs seed {}", seed)};
    for (std::size_t index = 0; index < figures.size(); ++index) {
      if (!run.at(index)) continue;
      const std::optional<double> now = kGatedFigures.at(index).of(records[seed - study.first_seed].result);
      if (!now) return {Kind::missing, fmt::format("its {} is no longer known", kGatedFigures.at(index).name)};
      figures.at(index).now.push_back(*now);
      figures.at(index).before.push_back(*run.at(index));
    }
  }
  if (figures.front().now.empty()) return {Kind::added, "it did not finish in the baseline"};

  Judgement whole;
  std::vector<std::string> details;
  for (std::size_t index = 0; index < figures.size(); ++index) {
    if (figures.at(index).now.empty()) continue;
    const Judgement own = judge_figure(kGatedFigures.at(index), figures.at(index), rule);
    whole.kind = std::max(whole.kind, own.kind);
    whole.runs_needed = std::max(whole.runs_needed, own.runs_needed);
    if (own.kind != Kind::passed) details.push_back(own.detail);
  }
  whole.detail = join(details);
  if (whole.kind == Kind::inconclusive)
    whole.detail +=
        fmt::format("; it needs {:.0f} runs, and the baseline has {}", whole.runs_needed, figures.front().now.size());
  return whole;
}

}  // namespace

std::string_view GateCase::kind_name() const {
  constexpr std::array kNames{"passed", "improved", "new", "inconclusive", "regressed", "missing", "failed"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::vector<GateCase> check_against(const Study& study, std::span<const RunRecord> records, Baseline baseline,
                                    double tolerance) {
  const Kind unmatched = baseline.empty() ? Kind::passed : Kind::added;
  std::vector<std::string> evictions;
  for (const auto& entry : baseline) append_new(evictions, {entry.first[kEvictionColumn]});

  std::vector<GateCase> cases;
  for (std::size_t configuration = 0; configuration < study.configuration_count(); ++configuration) {
    if (study.original(configuration) != configuration) continue;
    const std::span<const RunRecord> own = records.subspan(configuration * study.runs, study.runs);
    CsvRow cells = identity_cells(study, configuration, eviction_that_ran(own));
    // An option that the policy lacks, as a baseline's empty cell is read.
    std::replace(cells.begin() + kFirstVariedColumn, cells.end(), std::string(), std::string("null"));
    const std::optional<BaselineRuns> earlier = take_match(baseline, cells, evictions);
    GateCase& one = cases.emplace_back(GateCase{name_case(study, cells), unmatched});
    const auto bad = std::ranges::find_if(own, [](const RunRecord& run) { return run.status != RunStatus::ok; });
    if (bad != own.end()) {
      one.kind = bad->status == RunStatus::missing ? Kind::missing : Kind::failed;
      one.detail = fmt::format("seed {}: {}", study.first_seed + (bad - own.begin()), text_cell(bad->cause));
    } else if (earlier) {
      const bool is_real = require_named(engines(), study.level(configuration, study.engine_factor()).text, "engine")
                               .needs_whole_machine;
      const Judgement judgement = compare(
          study, own, *earlier,
          {tolerance, static_cast<double>(study.configuration_count()), Noise(study.noise, 0).is_off() && !is_real});
      one = {one.name, judgement.kind, judgement.detail, judgement.runs_needed};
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
