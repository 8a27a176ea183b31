#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {
namespace {

constexpr std::size_t kMostSettingsListed = 40;
constexpr std::size_t kMostFailuresListed = 5;

void print_size(const StudyRequest& request, const StudyOutcome& outcome) {
  const Study& study = outcome.study;
  std::vector<std::string> factors;
  for (const Factor& factor : study.factors) {
    if (factor.levels.size() > 1) factors.push_back(fmt::format("{} {}", factor.levels.size(), factor.name));
  }
  factors.push_back(fmt::format("{} seed", study.runs));
  std::vector<Row> rows{{"study", study.title},
                        {"grid", fmt::format("{} runs: {}", study.run_count(), join(factors, " x "))}};
  if (request.shard)
    rows.push_back(
        {"shard", fmt::format("{} of {}: {} runs", request.shard->number, request.shard->count, outcome.runs)});
  if (request.merged_folders.empty()) {
    rows.push_back({request.dry_run ? "to run" : "ran",
                    fmt::format("{} runs with {} tasks in all; {} were done before", outcome.started_runs,
                                format_count(outcome.started_tasks), outcome.runs - outcome.started_runs)});
  }
  print_table(rows, 2);
}

void print_settings(const Study& study, const Analysis& analysis) {
  if (study.setting_count() == 1 || study.setting_count() > kMostSettingsListed) return;
  const bool has_rivals = study.policy_count() > 1;
  std::vector<Row> rows{{}, {"setting", has_rivals ? "fastest" : "makespan", has_rivals ? "least energy" : "energy"}};
  for (const Contest& setting : analysis.settings) {
    Row& row = rows.emplace_back(Row{setting.label});
    for (std::size_t metric = 0; metric < kMetrics.size(); ++metric) {
      const Verdict& verdict = setting.verdicts.at(metric);
      const std::optional<Series>& only = analysis.configurations[setting.members.front()].*kMetrics.at(metric).series;
      if (has_rivals || !only) {
        row.push_back(verdict.winner.value_or(verdict.is_tested ? "no clear difference" : "no verdict"));
      } else {
        row.push_back((metric == 0 ? format_seconds : format_joules)(only->mean));
      }
    }
  }
  print_table(rows, 3);
}

// Without a baseline the only cases that fail are those with unfinished runs.
std::size_t print_gate(const StudyRequest& request, const std::vector<GateCase>& cases) {
  const std::size_t failures = std::ranges::count_if(cases, &GateCase::fails);
  std::vector<Row> rows{{}};
  for (const GateCase& one : cases) {
    if (one.kind == GateCase::Kind::passed || (request.baseline_path.empty() && rows.size() > kMostFailuresListed))
      continue;
    rows.push_back({std::string(one.kind_name()), one.name + (one.detail.empty() ? "" : ": ") + one.detail});
  }
  if (!request.baseline_path.empty()) {
    rows.push_back({"check", fmt::format("{}: {} of {} configurations fail against {}, at a tolerance of {:g}%",
                                         failures > 0 ? "FAILED" : "ok", failures, cases.size(), request.baseline_path,
                                         100 * request.tolerance)});
  }
  if (rows.size() > 1) print_table(rows, 2);
  return failures;
}

}  // namespace

ExitStatus study_command(const StudyRequest& request) {
  const StudyOutcome outcome = run_study(request, make_listener(false));
  print_size(request, outcome);
  if (request.dry_run) return kDone;
  std::size_t gate_failures = 0;
  if (outcome.analysis) {
    print_warnings(outcome.analysis->warnings);
    print_settings(outcome.study, *outcome.analysis);
    print_headline(*outcome.analysis);
    gate_failures = print_gate(request, outcome.gate);
    const std::filesystem::path folder = request.out_folder;
    print_table({{}, {"results", folder / "results.csv"}, {"report", folder / "report.html"}}, 2);
  }
  if (outcome.unfinished_runs > 0) {
    print_warnings({fmt::format("{} of {} runs did not finish; {} gives their causes", outcome.unfinished_runs,
                                outcome.runs, outcome.analysis ? "results.csv" : "the merge")});
  }
  if (!request.baseline_path.empty()) return gate_failures > 0 ? kCheckFailed : kDone;
  return outcome.unfinished_runs > 0 ? kCouldNotFinish : kDone;
}

}  // namespace dagcast
