#include "study/analysis/verdicts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "core/text.hpp"
#include "core/units.hpp"
#include "study/analysis/statistics.hpp"

namespace dagcast {
namespace {

constexpr std::size_t kMostNamed = 4;
constexpr std::size_t kMostWorkloadsInHeadline = 4;

std::string name_some(std::vector<std::string> names) {
  if (names.size() > kMostNamed) {
    names[kMostNamed - 1] = fmt::format("{} others", names.size() - kMostNamed + 1);
    names.resize(kMostNamed);
  }
  return join(names, " and ");
}

using AllSeries = std::vector<std::vector<double>>;

std::string ratio_text(double larger, double smaller) {
  return larger >= 2 * smaller && smaller > 0 ? fmt::format("{:.3g} times", larger / smaller)
                                              : fmt::format("{:.3g}% above", 100 * (larger / smaller - 1));
}

// A mean far above the best's may be tied with it only for want of seeds.
std::string doubt_about(const std::vector<std::string>& names, const AllSeries& series, const Ranking& ranking,
                        double comparisons) {
  const std::vector<double>& best = series[ranking.best];
  const std::vector<double>& worst = series[ranking.tied.back()];
  const double best_mean = estimate_mean(best).mean;
  const double worst_mean = estimate_mean(worst).mean;
  if (worst_mean <= kLargeGap * best_mean || best_mean == 0) return "";
  const double seeds = best.size() == 1 ? kFirstGuessOfSeeds
                                        : pairs_needed(worst, best, std::max(comparisons, pair_count(series.size())),
                                                       (worst_mean - best_mean) / 2);
  return fmt::format("; the mean of {} is {} that of {}, and about {:.0f} seeds would settle it",
                     names[ranking.tied.back()], ratio_text(worst_mean, best_mean), names[ranking.best], seeds);
}

Verdict pick_winner(const std::vector<std::string>& names, const AllSeries& series, const Metric& metric,
                    double comparisons) {
  const Ranking ranking = rank_paired(series, comparisons);
  const auto saving = [&](std::size_t index) {
    const std::size_t next = ranking.beaten.front();
    return fmt::format("{:.3g}% less {} than {}",
                       100 * (1 - estimate_mean(series[index]).mean / estimate_mean(series[next]).mean), metric.noun,
                       names[next]);
  };
  const std::string& best = names[ranking.best];
  if (ranking.tied.empty())
    return {best, fmt::format("{} {}, with {}", best, metric.wins, saving(ranking.best)), true, best};

  const std::string doubt = doubt_about(names, series, ranking, comparisons);
  if (series.front().size() == 1)
    return {std::nullopt, "no clear difference: one run each cannot show one" + doubt, false,
            "no verdict (one run each cannot show one)"};
  std::vector<std::size_t> tied = ranking.tied;
  tied.insert(tied.begin(), ranking.best);
  // Where some go unnamed, those with the best means are named.
  if (tied.size() <= kMostNamed) std::ranges::sort(tied);
  std::vector<std::string> leaders;
  for (const std::size_t index : tied) leaders.push_back(names[index]);
  const std::string who = name_some(leaders);
  if (ranking.beaten.empty())
    return {std::nullopt, "no clear difference between " + who + doubt, true,
            doubt.empty() ? "no clear difference" : "no clear difference (too few seeds)"};
  if (estimate_mean(series[ranking.tied.back()]).mean >= estimate_mean(series[ranking.beaten.front()]).mean) {
    return {std::nullopt,
            fmt::format("{} leads, with {}; no clear difference between {}{}", best, saving(ranking.best), who, doubt),
            true, who + " (tied)"};
  }
  return {std::nullopt,
          fmt::format("{} lead, with at least {}; no clear difference between them{}", who, saving(ranking.tied.back()),
                      doubt),
          true, who + " (tied)"};
}

std::string tally(const std::vector<Contest>& settings, std::size_t metric) {
  const Verdict& first = settings.front().verdicts.at(metric);
  if (std::ranges::all_of(settings, [&](const Contest& one) {
        return !one.verdicts.at(metric).is_tested && one.verdicts.at(metric).text == first.text;
      }))
    return first.text;

  struct Outcome {
    const Contest* example;
    std::size_t count = 0;
  };
  std::map<std::string, Outcome> counts;
  for (const Contest& setting : settings)
    ++counts.try_emplace(setting.verdicts.at(metric).outcome, Outcome{&setting}).first->second.count;
  std::vector<Outcome> outcomes;
  for (const auto& entry : counts) outcomes.push_back(entry.second);
  std::ranges::stable_sort(outcomes, std::greater<>(), [&](const Outcome& outcome) {
    const Verdict& verdict = outcome.example->verdicts.at(metric);
    return std::tuple(verdict.winner.has_value(), verdict.is_tested, outcome.count);
  });
  std::vector<std::string> parts;
  for (const auto& [example, count] : outcomes) {
    const Verdict& verdict = example->verdicts.at(metric);
    const std::string verb = parts.empty() && verdict.winner ? " " + std::string(example->metrics.at(metric).wins) : "";
    parts.push_back(fmt::format("{}{} in {}", verdict.outcome, verb, count) +
                    (parts.empty() ? fmt::format(" of {} settings", settings.size()) : ""));
  }
  return join(parts, "; ");
}

// With nothing to compare, the figures are the finding.
std::string span_of_means(const Analysis& analysis, const Metric& metric) {
  const bool is_energy = metric.series == kEnergy.series;
  const bool is_training =
      std::ranges::all_of(analysis.configurations, [](const Summary& one) { return one.step_s || !one.makespan_s; });
  const auto figure = !is_training ? metric.series : (is_energy ? &Summary::step_energy_j : &Summary::step_s);
  std::vector<double> means;
  for (const Summary& summary : analysis.configurations) {
    if (const std::optional<Series>& series = summary.*figure) means.push_back(series->mean);
  }
  if (means.empty()) return "";
  const auto format = is_energy ? format_joules : format_seconds;
  return (means.size() == 1
              ? format(means.front())
              : fmt::format("from {} to {}", format(std::ranges::min(means)), format(std::ranges::max(means)))) +
         (is_training ? " a step" : "");
}

}  // namespace

Verdict judge(const Analysis& analysis, const Contest& contest, const std::vector<std::string>& names,
              const Metric& metric, double comparisons) {
  std::vector<std::string> entrants;
  std::vector<std::vector<double>> series;
  std::vector<std::string> unfinished;
  std::vector<std::string> out;
  std::vector<std::string> lacking_power;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const Summary& summary = analysis.configurations[contest.members[index]];
    if (const std::optional<Series>& own = summary.*metric.series) {
      entrants.push_back(names[index]);
      series.push_back(own->runs);
    } else if (summary.unfinished_runs > 0) {
      (summary.is_out ? out : unfinished).push_back(names[index]);
    } else {
      append_new(lacking_power, summary.groups_without_power);
    }
  }
  if (!lacking_power.empty()) return {std::nullopt, "unknown: no power figures for " + join(lacking_power)};
  if (entrants.empty()) return {std::nullopt, "unknown: the runs did not finish"};
  Verdict verdict{std::nullopt, "there is no other scheduler to compare with"};
  if (entrants.size() > 1) verdict = pick_winner(entrants, series, metric, comparisons);
  if (!out.empty()) verdict.text += fmt::format("; {} cannot run", name_some(out));
  if (unfinished.empty()) return verdict;
  // The one that did not finish might have won.
  const std::string rest = verdict.is_tested ? "; of the rest, " + verdict.text : "";
  return {std::nullopt, fmt::format("no verdict: {} did not finish{}", name_some(unfinished), rest)};
}

bool bypasses_scheduler(const Analysis& analysis, const Contest& contest) {
  std::size_t finished = 0;
  std::size_t bypassed = 0;
  for (const std::size_t member : contest.members) {
    finished += analysis.configurations[member].makespan_s ? 1 : 0;
    bypassed +=
        analysis.configurations[member].makespan_s && analysis.configurations[member].bypasses_scheduler ? 1 : 0;
  }
  return bypassed > 0 && bypassed == finished;
}

Verdict judge_evictions(const Analysis& analysis, const Contest& contest, const std::vector<std::string>& names,
                        const Metric& metric, double comparisons) {
  Contest distinct;
  std::vector<std::string> evictions;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const Summary& summary = analysis.configurations[contest.members[index]];
    const std::string name =
        summary.makespan_s && summary.eviction != kNoEviction ? "eviction " + summary.eviction : names[index];
    if (std::ranges::find(evictions, name) != evictions.end()) continue;
    evictions.push_back(name);
    distinct.members.push_back(contest.members[index]);
  }
  if (evictions.size() == 1)
    return {std::nullopt, "the ranks bypass the scheduler, and nothing else differs", false, "scheduler bypassed"};
  Verdict verdict = judge(analysis, distinct, evictions, metric, comparisons);
  const auto is_runtime = [&](std::size_t member) { return analysis.configurations[member].eviction == kNoEviction; };
  if (verdict.text.starts_with("unknown") || std::ranges::all_of(distinct.members, is_runtime)) return verdict;
  const char* difference = std::ranges::any_of(distinct.members, is_runtime) ? "the runtime and its eviction differ"
                                                                             : "the eviction policy differs";
  return {std::nullopt, fmt::format("the ranks bypass the scheduler, so only {}: {}", difference, verdict.text),
          verdict.is_tested, verdict.outcome + " (scheduler bypassed)"};
}

std::vector<Finding> write_headline(const Study& study, const Analysis& analysis) {
  const bool all_serve = std::ranges::all_of(
      analysis.settings, [](const Contest& one) { return one.metrics.front().series == kLatency.series; });
  const Metrics metrics{all_serve ? kLatency : kMakespan, kEnergy};
  std::vector<Finding> headline;
  for (std::size_t metric = 0; metric < metrics.size(); ++metric) {
    std::string text = study.policy_count() == 1 ? span_of_means(analysis, metrics.at(metric)) : "";
    if (text.empty())
      text = study.setting_count() == 1 ? analysis.settings.front().verdicts.at(metric).text
                                        : tally(analysis.settings, metric);
    headline.push_back({std::string(metrics.at(metric).noun), text});
  }
  const bool platforms_differ = analysis.workloads.size() < analysis.settings.size();
  if (!platforms_differ || analysis.workloads.size() > kMostWorkloadsInHeadline) return headline;
  for (const Contest& workload : analysis.workloads) {
    for (std::size_t metric = 0; metric < metrics.size(); ++metric) {
      const Verdict& verdict = workload.verdicts.at(metric);
      if (study.runs == 1 || verdict.text.starts_with("unknown")) continue;
      headline.push_back({fmt::format("{} overall", workload.metrics.at(metric).noun),
                          workload.label + (workload.label.empty() ? "" : ": ") + verdict.text});
    }
  }
  return headline;
}

}  // namespace dagcast
