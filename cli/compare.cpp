#include <fmt/core.h>

#include <cmath>

#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "sim/results/worker_sums.hpp"

namespace dagcast {
namespace {

std::string short_number(std::optional<double> number, const char* unit) {
  return number ? fmt::format("{:.4g}{}", *number, unit) : "unknown";
}

/// What is compared leads: a step in training, latency in inference, and otherwise the whole run.
Row leading_columns(const Summary& row) {
  if (row.training) return {"step time", "energy per step", "samples/s", "MFU"};
  if (row.latency_s) return {"latency", "at 99%", "energy"};
  return {"makespan", "energy", "energy x time"};
}

Row leading_cells(const Summary& row) {
  if (const std::optional<TrainingResult>& training = row.training) {
    return {with_margin(row.step_s, format_seconds), with_margin(row.step_energy_j, format_joules),
            fmt::format("{:.1f}", training->samples_per_s.value_or(0)),
            training->mfu ? format_share(*training->mfu, 1) : "unknown"};
  }
  if (row.latency_s) {
    return {with_margin(row.latency_s, format_seconds), with_margin(row.p99_latency_s, format_seconds),
            with_margin(row.energy_j, format_joules)};
  }
  return {with_margin(row.makespan_s, format_seconds), with_margin(row.energy_j, format_joules),
          short_number(row.energy_delay_js, " J s")};
}

std::string describe_bound(const Analysis& analysis, const Contest& setting) {
  const Summary& first = analysis.configurations[setting.members.front()];
  const double bound_s = shared_lower_bound_s(analysis, setting);
  if (first.training) return format_seconds(bound_s / static_cast<double>(first.training->steps)) + " a step";
  return format_seconds(bound_s) + (first.latency_s ? " for the makespan" : "") + describe_recorded(first.recorded_s);
}

// Those that have the same share a line.
void print_expected_errors(const Comparison& comparison, const Contest& setting) {
  std::vector<Row> rows{{}, {"scheduler", "expected error"}};
  for (const std::size_t member : setting.members) {
    const std::string name = comparison.study.policy_label(member);
    const std::string& text = comparison.analysis.configurations[member].expected_error.text;
    if (rows.back().back() == text) {
      rows.back().front() += ", " + name;
    } else {
      rows.push_back({name, text});
    }
  }
  print_table(rows, 2);
}

void print_explanation(const Explanation& explanation) {
  for (const Gap& gap : explanation.gaps) print_paragraph(gap.text);
  if (!explanation.gains_text.empty()) print_paragraph(explanation.gains_text);
}

void print_trials(const Robustness& robustness) {
  std::vector<Row> rows{{}, {"trial", "verdict", "fastest", "margin"}};
  for (const Trial& trial : robustness.trials)
    rows.push_back({trial.change, trial.outcome, join(trial.leaders),
                    trial.margin ? fmt::format("{:+.1f}%", 100 * *trial.margin) : ""});
  if (!robustness.trials.empty()) print_table(rows, 3);
}

void print_setting(const Comparison& comparison, const Contest& setting) {
  const auto& [study, analysis] = comparison;
  const Summary& first = analysis.configurations[setting.members.front()];
  const bool is_mixed = study.has_own_runtime(setting.members.back());
  const std::string runtime = study.has_own_runtime(setting.members.front())
                                  ? "as each row names"
                                  : first.runtime + (is_mixed ? " for the schedulers" : "");
  print_table({{}, {"runtime", runtime}, {"lower bound", describe_bound(analysis, setting)}, {}}, 2);
  std::vector<Row> figures{
      Row{"scheduler", "code", "eviction", "rank"} + leading_columns(first) +
      Row{first.training && first.training->steps > 1 ? "moved in all" : "data moved", "evictions"}};
  if (study.price_per_kwh) figures.front().emplace_back("cost");
  std::vector<Row> states{{}, Row{"scheduler", "workers"} + state_columns()};
  std::vector<Row> causes{{}, {"scheduler", "critical path", "of the overhead"}};
  std::vector<Row> costs{{}, {"scheduler", "kernel costs"}};
  for (const std::size_t member : setting.members) {
    const std::string name = study.policy_label(member);
    const Summary& row = analysis.configurations[member];
    figures.push_back(
        Row{describe_scheduler(name, row.scheduler_options), row.scheduler_code, row.eviction,
            std::to_string(row.time_s().value().rank)} +
        leading_cells(row) +
        Row{format_bytes(std::llround(row.transferred_bytes)), format_count(std::llround(row.evictions))});
    if (study.price_per_kwh) figures.back().push_back(short_number(row.energy_cost, ""));
    for (const WorkerResult& group : row.groups) states.push_back(Row{name, group.name} + state_cells(group));
    causes.push_back({name, describe_path(row.critical_path), describe_overheads(sum_of(row.groups))});
    costs.push_back({name, describe_costs(row.cost_share)});
  }
  print_table(figures, 3);
  print_table(states, 2);
  print_table(causes, 3);
  print_table(costs, 2);
  print_expected_errors(comparison, setting);
  if (setting.explanation) print_explanation(*setting.explanation);
  if (setting.robustness) print_trials(*setting.robustness);
  if (analysis.settings.size() == 1) return;
  std::vector<Row> verdicts{
      {}, {std::string(setting.metrics[0].noun), setting.verdicts[0].text}, {"energy", setting.verdicts[1].text}};
  if (setting.robustness) verdicts.push_back({"robust", setting.robustness->text});
  print_table(verdicts, 2);
}

void print_comparison(const ComparisonRequest& request, const Comparison& comparison) {
  const RunRequest& common = request.common;
  const Analysis& analysis = comparison.analysis;
  print_table(
      {{"platform", describe_platform(common.platform, common.overrides)},
       {"workload", fmt::format("{} ({} tasks)", common.workload, format_count(analysis.configurations.front().tasks))},
       {"runs", fmt::format("{} each from seed {} on {}, noise {}; means with 95% intervals", request.runs, common.seed,
                            common.engine, common.noise)}},
      2);
  for (const Contest& setting : analysis.settings) print_setting(comparison, setting);
  if (analysis.settings.size() > 1) fmt::print("\nOver all the runtimes:\n");
  print_headline(analysis);
  if (!request.report_path.empty()) print_table({{"report", request.report_path}}, 2);
  if (!request.figures_folder.empty()) print_table({{"figures", request.figures_folder}}, 2);
}

}  // namespace

void compare_command(const ComparisonRequest& request, bool as_json) {
  const Comparison comparison = compare_schedulers(request, make_listener(true));
  print_warnings(comparison.analysis.warnings);
  if (as_json) {
    fmt::print("{}\n", to_json(comparison));
  } else {
    print_comparison(request, comparison);
  }
}

}  // namespace dagcast
