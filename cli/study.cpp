#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "study/sweep/further_runs.hpp"

namespace dagcast {
namespace {

constexpr std::size_t kMostSettingsListed = 40;
constexpr std::size_t kMostFailuresListed = 5;

void print_size(const StudyRequest& request, const StudyOutcome& outcome) {
  const Study& study = outcome.study;
  const std::string axes = describe_axes(study);
  std::vector<Row> rows{
      {"study", study.title},
      {"grid", fmt::format("{} runs: {}{}{} seed", study.run_count(), axes, axes.empty() ? "" : " x ", study.runs)}};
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
  std::vector<Row> rows{{}, {"setting", has_rivals ? "fastest" : "time", has_rivals ? "least energy" : "energy"}};
  if (study.is_robust) rows.back().emplace_back("robust");
  for (const Contest& setting : analysis.settings) {
    const Summary& only = analysis.configurations[setting.members.front()];
    const auto figure = [&](const std::optional<Series>& series, std::string (*format)(double), const char* suffix) {
      if (series) return format(series->mean) + suffix;
      return std::string(only.is_out ? "cannot run" : "no verdict");
    };
    if (has_rivals) {
      rows.push_back({setting.label, setting.verdicts[0].outcome, setting.verdicts[1].outcome});
      if (const std::optional<Robustness>& test = setting.robustness)
        rows.back().push_back(test->holds ? (*test->holds ? "holds" : "depends on " + test->decided_by.value())
                                          : "not settled");
    } else if (only.training) {
      const std::string batch = fmt::format(" of {} samples", format_count(only.training->samples_per_step()));
      rows.push_back({setting.label,
                      figure(only.step_s, format_seconds, " a step") + (analysis.batches_differ ? batch : ""),
                      figure(only.step_energy_j, format_joules, " a step")});
    } else {
      rows.push_back({setting.label, figure(only.time_s(), format_seconds, only.latency_s ? " a request" : ""),
                      figure(only.energy_j, format_joules, "")});
    }
  }
  print_table(rows, 4);
}

// Without a baseline the only cases that fail are those with unfinished runs.
ExitStatus print_gate(const StudyRequest& request, const std::vector<GateCase>& cases) {
  const std::size_t failures = std::ranges::count_if(cases, &GateCase::fails);
  const std::size_t open = std::ranges::count(cases, GateCase::Kind::inconclusive, &GateCase::kind);
  std::vector<Row> rows{{}};
  for (const GateCase& one : cases) {
    if (one.kind == GateCase::Kind::passed || (request.baseline_path.empty() && rows.size() > kMostFailuresListed))
      continue;
    rows.push_back({std::string(one.kind_name()), one.name + (one.detail.empty() ? "" : ": ") + one.detail});
  }
  if (failures == 0 && open > 0) {
    rows.push_back(
        {"check",
         fmt::format("INCONCLUSIVE: it needs {:.0f} runs, in the study and in its baseline, to tell a change from the "
                     "tolerance of {:g}% in {} of {} configurations",
                     std::ranges::max(cases, {}, &GateCase::runs_needed).runs_needed, 100 * request.tolerance, open,
                     cases.size())});
  } else if (!request.baseline_path.empty()) {
    rows.push_back({"check", fmt::format("{}: {} of {} configurations fail against {}, at a tolerance of {:g}%",
                                         failures > 0 ? "FAILED" : "ok", failures, cases.size(), request.baseline_path,
                                         100 * request.tolerance)});
  }
  if (rows.size() > 1) print_table(rows, 2);
  return failures > 0 ? kCheckFailed : (open > 0 ? kTooFewRuns : kDone);
}

}  // namespace

ExitStatus study_command(const StudyRequest& request) {
  if (request.is_listed) {
    run_listed(request.path, request.out_folder, request.shard.value(), std::max(1U, request.executor.jobs),
               make_listener(false));
    return kDone;
  }
  const StudyOutcome outcome = run_study(request, make_listener(false));
  print_size(request, outcome);
  if (request.dry_run) return kDone;
  ExitStatus gate_status = kDone;
  if (outcome.analysis) {
    print_warnings(outcome.analysis->warnings);
    print_settings(outcome.study, *outcome.analysis);
    print_headline(*outcome.analysis);
    gate_status = print_gate(request, outcome.gate);
    const std::filesystem::path folder = request.out_folder;
    print_table(
        {{}, {"results", folder / "results.csv"}, {"report", folder / "report.html"}, {"paper", folder / "paper"}}, 2);
  }
  if (outcome.unfinished_runs > 0) {
    print_warnings({fmt::format("{} of {} runs did not finish; {} gives their causes", outcome.unfinished_runs,
                                outcome.runs, outcome.analysis ? "results.csv" : "the merge")});
  }
  if (!request.baseline_path.empty()) return gate_status;
  return outcome.unfinished_runs > 0 ? kCouldNotFinish : kDone;
}

}  // namespace dagcast
