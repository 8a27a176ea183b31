#include "study/findings/explanation.hpp"

#include <fmt/core.h>

#include "core/registry.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {
namespace {

constexpr double kLeastShareNamed = 0.05;
constexpr std::size_t kMostKindsNamed = 3;

struct Part {
  std::string name;
  std::string words;  // that follow "10 ms more"
  double time_s;
};

struct Breakdown {
  std::string subject;
  std::vector<Part> parts;
};

Breakdown split_steps(const StepParts& winner, const StepParts& loser) {
  const auto more = [&](auto part) { return loser.*part - winner.*part; };
  return {"each rank",
          {{"executing", "in kernels", more(&StepParts::compute_s)},
           {"transfers", "waiting for collectives and copies", more(&StepParts::communication_s)},
           {"bubble", "waiting for other stages", more(&StepParts::bubble_s)},
           {"host", "waiting for the host", more(&StepParts::host_s)}}};
}

// Idle cores would swamp the accelerators, unless they do nearly all the tasks.
const WorkerResult& leading_group(const Summary& winner) {
  constexpr std::uint64_t kCoreTasksPerDeviceTask = 10;
  return *std::ranges::max_element(winner.groups, {}, [](const WorkerResult& group) {
    return group.tasks * (group.kind == "cpu" ? 1 : kCoreTasksPerDeviceTask);
  });
}

std::string name_of_overhead(const WorkerResult& winner, const WorkerResult& loser, double winners, double losers) {
  if (!winner.overheads || !loser.overheads) return "";
  const double sign = loser.overhead_s / losers >= winner.overhead_s / winners ? 1 : -1;
  const auto* const cause = std::ranges::max_element(kOverheadFigures, {}, [&](auto figure) {
    return sign * (*loser.overheads.*figure / losers - *winner.overheads.*figure / winners);
  });
  return fmt::format(" (mostly {})", kOverheadCauseNames.at(cause - kOverheadFigures.begin()));
}

// A worker's states add up to the makespan, so their differences add up to the gap.
Breakdown split_states(const Summary& winner, const Summary& loser) {
  const WorkerResult& ours = leading_group(winner);
  const WorkerResult* same = find_named(loser.groups, ours.name);
  const WorkerResult& theirs = same != nullptr ? *same : leading_group(loser);
  const double steps = winner.training ? static_cast<double>(winner.training->steps) : 1;
  const double winners = steps * worker_count(ours, winner.makespan_s.value().mean);
  const double losers = steps * worker_count(theirs, loser.makespan_s.value().mean);
  const auto more = [&](auto state) {
    return std::invoke(state, theirs) / losers - std::invoke(state, ours) / winners;
  };

  // The workers starve for as long as the critical path has grown on other groups.
  const double starved_s = more(&WorkerResult::starved_s);
  const bool uses_others = std::ranges::any_of(
      loser.groups, [&](const WorkerResult& group) { return &group != &theirs && group.tasks > 0; });
  const double longer_path_s = (loser.critical_path.executing_s - winner.critical_path.executing_s) / steps;
  const double misplaced_s = uses_others ? std::max(0.0, std::min(starved_s, longer_path_s)) : 0;
  Breakdown breakdown{fmt::format("each {} worker", ours.name),
                      {{"executing", "executing", more(&WorkerResult::executing_s)},
                       {"placement", "idle while slower workers run the critical path", misplaced_s},
                       {"starvation", "with no task to run", starved_s - misplaced_s},
                       {"overhead", "in overheads" + name_of_overhead(ours, theirs, winners, losers),
                        more(&WorkerResult::overhead_s)}}};
  const double waiting_s = more(&WorkerResult::waiting_for_data_s);
  if (!ours.waiting_for_memory_s || !theirs.waiting_for_memory_s) {
    breakdown.parts.push_back({"data", "waiting for data", waiting_s});
    return breakdown;
  }
  const double memory_s = more([](const WorkerResult& group) { return group.waiting_for_memory_s.value(); });
  breakdown.parts.push_back({"transfers", "waiting for transfers", waiting_s - memory_s});
  breakdown.parts.push_back({"memory", "waiting for room in memory", memory_s});
  return breakdown;
}

std::string describe_reloads(const Summary& winner, const Summary& loser, const std::string& winner_name) {
  const auto reloaded_bytes = [](const Summary& summary) {
    std::uint64_t sum = 0;
    for (const Reloads& kind : summary.reloads) sum += kind.bytes;
    return sum;
  };
  if (loser.reloads.empty()) return "";
  std::vector<std::string> kinds;
  for (const Reloads& kind : std::span(loser.reloads).first(std::min(loser.reloads.size(), kMostKindsNamed))) {
    const double times = static_cast<double>(kind.count) / static_cast<double>(kind.data);
    kinds.push_back(fmt::format("{} of {} ({} of them, {} each)", format_bytes(kind.bytes),
                                kind.kind == "optimizer_state" ? "optimiser state" : kind.kind, format_count(kind.data),
                                times < 1.05 ? "once" : fmt::format("{:.{}f} times", times, times < 10 ? 1 : 0)));
  }
  const std::string steps = loser.training && loser.training->steps > 1 ? " over all the steps" : "";
  return fmt::format(" It reloads {} that it had evicted{}, where {} reloads {}: {}.",
                     format_bytes(reloaded_bytes(loser)), steps, winner_name,
                     winner.reloads.empty() ? "nothing" : format_bytes(reloaded_bytes(winner)), join_as_list(kinds));
}

Gap explain_gap(const Summary& winner, const Summary& loser, const std::string& winner_name,
                const std::string& loser_name) {
  const double best_s = winner.leading_time_s().value().mean;
  Gap gap{loser_name, loser.leading_time_s().value().mean - best_s};
  gap.text = fmt::format("{} takes {} longer than {}{}.", loser_name, format_seconds(gap.time_s), winner_name,
                         winner.training ? " for a step" : (winner.latency_s ? " for a request" : ""));
  if (!winner.latency_s && !winner.groups.empty()) {
    const bool has_ranks = winner.training && loser.training && winner.training->parts && loser.training->parts;
    Breakdown breakdown =
        has_ranks ? split_steps(*winner.training->parts, *loser.training->parts) : split_states(winner, loser);
    std::ranges::stable_sort(breakdown.parts, std::greater<>(), &Part::time_s);
    std::vector<std::string> named;
    for (const Part& part : breakdown.parts) {
      gap.parts.push_back({part.name, part.time_s});
      if (std::abs(part.time_s) < kLeastShareNamed * gap.time_s) continue;
      named.push_back(fmt::format("{} {} {}", format_seconds(std::abs(part.time_s)), part.time_s > 0 ? "more" : "less",
                                  part.words));
    }
    gap.cause = gap.parts.front().name;
    gap.text += fmt::format(" On average, {} spends {}.", breakdown.subject, join_as_list(named));
  }
  if (winner.training && loser.training && winner.training->precision != loser.training->precision)
    gap.text += fmt::format(" It computes mostly in {}, and {} in {}.", loser.training->precision, winner_name,
                            winner.training->precision);
  gap.text += describe_reloads(winner, loser, winner_name);
  return gap;
}

}  // namespace

std::optional<Explanation> explain_gaps(const Study& study, const Analysis& analysis, const Contest& setting) {
  const auto [members, times_s, ranking] = standing_in(analysis, setting);
  if (members.size() < 2) return std::nullopt;
  const Summary& winner = analysis.configurations[members[ranking.best]];
  Explanation explanation{study.policy_label(members[ranking.best])};
  // One run shows no gap to be clear, but its own gaps have causes too.
  for (const std::size_t index : study.runs > 1 ? ranking.beaten : ranking.tied) {
    if (study.runs == 1 && times_s[index].front() <= times_s[ranking.best].front() * (1 + 1e-9)) continue;
    explanation.gaps.push_back(explain_gap(winner, analysis.configurations[members[index]], explanation.winner,
                                           study.policy_label(members[index])));
  }
  return explanation.gaps.empty() ? std::nullopt : std::optional(explanation);
}

}  // namespace dagcast
