#include "study/analysis/analysis.hpp"

#include <fmt/core.h>

#include <array>
#include <map>
#include <set>

#include "sim/scenario/noise.hpp"
#include "study/analysis/statistics.hpp"
#include "study/analysis/verdicts.hpp"
#include "study/findings/explanation.hpp"

namespace dagcast {
namespace {

constexpr std::size_t kMostWarnings = 30;
constexpr std::size_t kPolicy = SIZE_MAX;

struct Pair {
  std::size_t configuration;
  std::size_t reference;
  std::size_t factor;  // or kPolicy
};

bool repeats_in_setting(const Study& study, std::size_t configuration) {
  return study.has_own_runtime(configuration) && study.level_index(configuration, study.eviction_factor()) > 0;
}

// Two workloads are different work, so which is the quicker says nothing.
std::vector<Pair> pairs_to_compare(const Study& study) {
  std::vector<Pair> pairs;
  for (std::size_t configuration = 0; configuration < study.configuration_count(); ++configuration) {
    if (repeats_in_setting(study, configuration)) continue;
    for (std::size_t other = configuration - configuration % study.policy_count(); other < configuration; ++other) {
      if (!repeats_in_setting(study, other)) pairs.push_back({configuration, other, kPolicy});
    }
    for (std::size_t factor = 0; factor < study.scheduler_factor(); ++factor) {
      if (factor != study.factors[Study::kWorkload].leader.value_or(Study::kWorkload) &&
          !study.factors[factor].leader && study.level_index(configuration, factor) > 0 &&
          study.original(configuration) == configuration)
        pairs.push_back({configuration, configuration - study.stride(factor), factor});
    }
  }
  return pairs;
}

void compare_pair(const Study& study, Analysis& analysis, const Pair& pair, const Metric& metric) {
  std::optional<Series>& own = analysis.configurations[pair.configuration].*metric.series;
  std::optional<Series>& reference = analysis.configurations[pair.reference].*metric.series;
  if (!own || !reference) return;
  const auto [gap, is_clear] = paired_difference(own->runs, reference->runs, static_cast<double>(analysis.comparisons));
  const auto name = [&](std::size_t configuration) {
    return pair.factor == kPolicy ? study.policy_label(configuration)
                                  : study.axis_text(pair.factor, study.level_index(configuration, pair.factor));
  };
  analysis.differences.push_back(
      {pair.configuration, pair.reference, pair.factor == kPolicy ? "policy" : study.axis_name(pair.factor),
       name(pair.reference), name(pair.configuration), std::string(metric.field), reference->mean, gap.mean,
       gap.margin ? std::optional(gap.mean - *gap.margin) : std::nullopt,
       gap.margin ? std::optional(gap.mean + *gap.margin) : std::nullopt, is_clear});
  if (is_clear && pair.factor == kPolicy) ++(gap.mean > 0 ? own->rank : reference->rank);
}

void choose_metrics(const Analysis& analysis, Contest& contest) {
  for (const std::size_t member : contest.members) {
    if (analysis.configurations[member].latency_s) contest.metrics.front() = kLatency;
  }
}

void judge_settings(const Study& study, Analysis& analysis) {
  for (std::size_t first = 0; first < study.configuration_count(); first += study.policy_count()) {
    Contest contest{study.setting_label(first)};
    std::vector<std::string> names;
    for (std::size_t member = first; member < first + study.policy_count(); ++member) {
      if (repeats_in_setting(study, member)) continue;
      contest.members.push_back(member);
      names.push_back(study.policy_label(member));
    }
    choose_metrics(analysis, contest);
    const bool schedulers_differ = study.factors[study.scheduler_factor()].levels.size() > 1;
    const auto decide = schedulers_differ && bypasses_scheduler(analysis, contest) ? judge_evictions : judge;
    for (std::size_t metric = 0; metric < contest.metrics.size(); ++metric)
      contest.verdicts.at(metric) =
          decide(analysis, contest, names, contest.metrics.at(metric), static_cast<double>(analysis.comparisons));
    analysis.settings.push_back(std::move(contest));
  }
}

void mark_pareto_front(Analysis& analysis, const Contest& contest) {
  std::vector<Summary*> known;
  std::vector<TimeAndEnergy> points;
  for (const std::size_t member : contest.members) {
    Summary& summary = analysis.configurations[member];
    if (!summary.makespan_s || !summary.energy_j) continue;
    known.push_back(&summary);
    points.push_back({summary.time_s().value().mean, summary.energy_j->mean});
  }
  const std::vector<bool> front = pareto_front(points);
  for (std::size_t index = 0; index < known.size(); ++index) known[index]->on_pareto_front = front[index];
}

using Batches = std::map<std::string, std::set<std::uint64_t>>;

// A network's default batch follows its ranks, so one workload may be different work on two machines.
Batches batches_by_label(const Study& study, const Analysis& analysis, const std::vector<std::size_t>& factors) {
  Batches batches;
  for (std::size_t configuration = 0; configuration < study.configuration_count(); ++configuration) {
    if (const std::optional<TrainingResult>& training = analysis.configurations[configuration].training)
      batches[study.label(configuration, factors)].insert(training->samples_per_step());
  }
  return batches;
}

bool batches_differ_unasked(const Study& study, const Analysis& analysis) {
  return std::ranges::any_of(batches_by_label(study, analysis, study.batch_factors()),
                             [](const auto& entry) { return entry.second.size() > 1; });
}

void judge_workloads(const Study& study, Analysis& analysis) {
  std::vector<std::size_t> work_factors;
  std::vector<std::size_t> other_factors;
  for (std::size_t factor = 0; factor < study.factors.size(); ++factor) {
    const bool is_work =
        factor == Study::kWorkload || factor == study.engine_factor() || study.factors[factor].is_workload_option();
    (is_work ? work_factors : other_factors).push_back(factor);
  }
  const Batches batches = batches_by_label(study, analysis, work_factors);
  std::map<std::string, std::size_t> positions;
  for (std::size_t configuration = 0; configuration < study.configuration_count(); ++configuration) {
    std::string label = study.label(configuration, work_factors);
    if (const auto& training = analysis.configurations[configuration].training;
        training && batches.at(label).size() > 1)
      label += fmt::format("{}batch {}", label.empty() ? "" : ", ", training->samples_per_step());
    const auto [position, is_new] = positions.try_emplace(label, positions.size());
    if (is_new) analysis.workloads.push_back({position->first});
    if (study.original(configuration) == configuration)
      analysis.workloads[position->second].members.push_back(configuration);
  }
  for (Contest& contest : analysis.workloads) {
    std::vector<std::string> names;
    choose_metrics(analysis, contest);
    for (const std::size_t member : contest.members) {
      // A scheduler that placed no task gets no credit.
      const Summary& summary = analysis.configurations[member];
      const bool is_bypassed = summary.bypasses_scheduler && !study.has_own_runtime(member) &&
                               study.factors[study.scheduler_factor()].levels.size() > 1;
      std::vector<std::size_t> named = other_factors;
      std::erase_if(named, [&](std::size_t factor) {
        return study.ignores(member, factor) || (study.has_own_runtime(member) && (study.factors[factor].is_runtime ||
                                                                                   factor == study.eviction_factor()));
      });
      names.push_back("[" + study.label(member, named) +
                      (is_bypassed ? " bypassed, eviction " + summary.eviction : "") + "]");
    }
    const double pairs = pair_count(names.size()) * static_cast<double>(analysis.workloads.size());
    for (std::size_t metric = 0; metric < contest.metrics.size(); ++metric) {
      contest.verdicts.at(metric) = judge(analysis, contest, names, contest.metrics.at(metric),
                                          std::max(pairs, static_cast<double>(analysis.comparisons)));
    }
    mark_pareto_front(analysis, contest);
  }
}

std::vector<std::string> gather_warnings(const Study& study, std::span<const RunRecord> records) {
  std::vector<std::string> warnings;
  if (study.configuration_count() > 1 && Noise(study.noise, 0).is_off()) {
    warnings.emplace_back(
        "without noise the runs repeat one schedule, and a tiny change in any cost can "
        "move that by several percent: trust only a large difference");
  }
  std::array<const RunResult*, 2> by_base_power{};
  for (const RunRecord& record : records) {
    if (record.result.energy_j) by_base_power.at(record.result.base_energy_j > 0 ? 1 : 0) = &record.result;
  }
  if (const auto [without, with] = by_base_power;
      without != nullptr && with != nullptr && without->platform != with->platform)
    warnings.push_back(fmt::format("{} has a base_power and {} has none, so their energies do not cover the same parts",
                                   with->platform, without->platform));
  for (const RunRecord& record : records) {
    append_new(warnings, record.result.warnings);
    if (warnings.size() <= kMostWarnings) continue;
    warnings.resize(kMostWarnings);
    warnings.emplace_back("there are more warnings, which dagcast run shows for each configuration");
    break;
  }
  return warnings;
}

void warn_of_precisions(const Study& study, Analysis& analysis) {
  for (const Contest& setting : analysis.settings) {
    std::map<std::string, std::string> policies;  // by precision
    for (const std::size_t member : setting.members) {
      if (const std::optional<TrainingResult>& training = analysis.configurations[member].training)
        policies.try_emplace(training->precision, study.policy_label(member));
    }
    if (policies.size() < 2) continue;
    const auto& [one, other] = std::tie(*policies.begin(), *policies.rbegin());
    analysis.warnings.insert(analysis.warnings.begin(),
                             fmt::format("{} computes mostly in {} and {} in {}, as their runtimes do by default; for "
                                         "like with like, give the workload precision={}",
                                         one.second, one.first, other.second, other.first, other.first));
    return;
  }
}

}  // namespace

double shared_lower_bound_s(const Analysis& analysis, const Contest& contest) {
  std::optional<double> least_s;
  for (const std::size_t member : contest.members) {
    const Summary& summary = analysis.configurations[member];
    if (summary.makespan_s) least_s = std::min(least_s.value_or(summary.lower_bound_s), summary.lower_bound_s);
  }
  return least_s.value_or(0);
}

Standing standing_in(const Analysis& analysis, const Contest& contest) {
  Standing standing;
  for (const std::size_t member : contest.members) {
    const Summary& summary = analysis.configurations[member];
    if (!summary.makespan_s) continue;
    standing.members.push_back(member);
    standing.times_s.push_back(summary.leading_time_s().value().runs);
  }
  if (!standing.members.empty())
    standing.ranking = rank_paired(standing.times_s, static_cast<double>(analysis.comparisons));
  return standing;
}

Analysis analyse(const Study& study, std::span<const RunRecord> records) {
  Analysis analysis;
  for (std::size_t first = 0; first < records.size(); first += study.runs) {
    analysis.configurations.push_back(summarise(records.subspan(first, study.runs), study.price_per_kwh));
    analysis.configurations.back().is_out =
        study.has_own_runtime(first / study.runs) && records[first].status == RunStatus::failed;
  }
  const std::vector<Pair> pairs = pairs_to_compare(study);
  analysis.comparisons = pairs.size();
  for (const Pair& pair : pairs) {
    for (const Metric& metric : {kMakespan, kEnergy, kLatency}) compare_pair(study, analysis, pair, metric);
  }
  for (Summary& summary : analysis.configurations) {
    if (summary.step_s) summary.step_s->rank = summary.makespan_s.value().rank;
    if (summary.step_energy_j) summary.step_energy_j->rank = summary.energy_j.value().rank;
    if (summary.p99_latency_s) summary.p99_latency_s->rank = summary.latency_s.value().rank;
  }
  judge_settings(study, analysis);
  for (Contest& setting : analysis.settings) setting.explanation = explain_gaps(study, analysis, setting);
  judge_workloads(study, analysis);
  analysis.headline = write_headline(study, analysis);
  analysis.warnings = gather_warnings(study, records);
  warn_of_precisions(study, analysis);
  analysis.batches_differ = batches_differ_unasked(study, analysis);
  if (analysis.batches_differ)
    analysis.warnings.emplace(
        analysis.warnings.begin(),
        "the steps have different batches, since the default batch follows the plan and the machine: compare "
        "training.samples_per_s, or give the workload a batch");
  return analysis;
}

}  // namespace dagcast
