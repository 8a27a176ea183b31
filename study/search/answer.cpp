#include "study/search/answer.hpp"

#include <algorithm>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"

namespace dagcast {
namespace {

std::vector<const Figure*> figures_shown(const Logbook& log, const Question& question) {
  std::vector<const Figure*> figures;
  const auto add = [&](const Figure* figure) {
    if (figure != nullptr && std::ranges::count(figures, figure) == 0) figures.push_back(figure);
  };
  add(question.objective.figure);
  for (const Limit& limit : log.study().goal.value().limits) add(limit.aim.figure);
  if (std::ranges::none_of(figures, &Figure::is_bounded)) add(&time_figure());
  add(&energy_figure());
  return figures;
}

std::optional<Series> series_at(const Logbook& log, Point point, const Figure& figure) {
  if (!log.knows(point, {"", &figure})) return std::nullopt;
  return series_of(log.samples(point, figure));
}

std::string value_text(const Logbook& log, Point point, const Aim& aim) {
  return aim.figure == nullptr ? log.study().level(point, aim.factor).text : aim.figure->format(log.value(point, aim));
}

std::string describe_goal(const Question& question) {
  std::vector<std::string> limits;
  for (const Limit& limit : question.limits)
    limits.push_back(limit.text +
                     (limit.is_relative ? fmt::format(" (which is {})", limit.aim.figure->format(limit.value)) : ""));
  return fmt::format("the {} {}{}{}", question.objective.is_upward ? "most" : "least", question.objective.name,
                     limits.empty() ? "" : " with ", join_as_list(limits));
}

std::string describe_best(const Logbook& log, const Question& question, const Answer& answer) {
  if (answer.finalists.empty()) return "none: no point that was tried could run";
  const Finalist& best = answer.finalists.front();
  std::vector<std::string> values;
  if (best.is_within_limits && question.objective.figure != nullptr)
    values.push_back(question.objective.name + " " + value_text(log, best.point, question.objective));
  for (const Limit& limit : question.limits) {
    if (limit.aim.figure != nullptr)
      append_new(values, {limit.aim.name + " " + value_text(log, best.point, limit.aim)});
  }
  std::string text = best.label + (values.empty() ? "" : ", with " + join_as_list(values));
  if (!best.is_within_limits) return "none: no point that was tried keeps to the limits; the nearest is " + text;
  if (const auto tied = std::ranges::count_if(answer.finalists, &Finalist::is_tied); tied > 0)
    text += fmt::format("; no clear difference from {} other finalist{}", tied, tied > 1 ? "s" : "");
  return text;
}

// A workload that never runs is a mistake, where some options that it refuses are not.
void warn_of_failures(const Logbook& log, std::vector<std::string>& warnings) {
  const Study& study = log.study();
  std::vector<Point> failed;
  std::set<std::size_t> sound_workloads;
  for (const auto& [point, visit] : log.visits()) {
    if (visit.decisive().status < RunStatus::pruned && !visit.is_too_large()) {
      failed.push_back(point);
    } else {
      sound_workloads.insert(study.level_index(point, Study::kWorkload));
    }
  }
  const auto describe = [&](Point point) {
    return label_of_point(study, point) + ": " + log.find(point)->decisive().cause;
  };
  for (const Point point : failed) {
    if (!sound_workloads.contains(study.level_index(point, Study::kWorkload)))
      reject("{}: no point could run. The first is {}", study.level(point, Study::kWorkload).place, describe(point));
  }
  if (!failed.empty())
    warnings.push_back(fmt::format("{} points could not run, and not for lack of memory. The first is {}",
                                   failed.size(), describe(failed.front())));
}

void warn_of_unlike_work(const Logbook& log, const Question& question, std::vector<std::string>& warnings) {
  if (question.objective.figure == nullptr || !question.objective.figure->follows_batch) return;
  std::set<std::pair<std::uint64_t, long long>> steps;  // their samples and tokens
  for (const auto& visit : log.visits()) {
    if (const std::optional<TrainingResult>& step = visit.second.first.result.training)
      steps.emplace(step->samples_per_step(), std::llround(step->tokens_per_s.value_or(0) * step->step_s));
  }
  if (steps.size() > 1)
    warnings.emplace_back(
        "the points' steps differ in their samples or tokens, so this favours the one with the least work; see the "
        "figures samples_per_s, tokens_per_s and energy_per_sample");
}

// One seed shows no spread, so only equal figures are tied.
bool are_tied(const std::vector<double>& one, const std::vector<double>& best, std::size_t finalists) {
  return one.size() > 1 ? !paired_difference(one, best, pair_count(finalists)).is_clear : one == best;
}

void warn_of_close_limits(const Logbook& log, const Question& question, Point best,
                          std::vector<std::string>& warnings) {
  for (const Limit& limit : question.limits) {
    const std::optional<Series> series =
        limit.aim.figure == nullptr ? std::nullopt : series_at(log, best, *limit.aim.figure);
    if (series && series->low < limit.value && series->high > limit.value)
      warnings.push_back(
          fmt::format("the best point's mean keeps to '{}', but its 95% interval crosses that limit", limit.text));
  }
}

std::string for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("-_=.,:/+%@").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  return std::ranges::all_of(word, is_plain) ? word : "'" + join(split(word, '\''), R"('\'')") + "'";
}

}  // namespace

Answer answer_of(const Logbook& log, const SearchEnd& end) {
  const Question& question = end.question;
  Answer answer{.figures = figures_shown(log, question), .goal_text = describe_goal(question)};
  if (log.visits().empty()) reject("{}: the limits on the settings leave no point", log.study().goal.value().place);
  warn_of_failures(log, answer.warnings);
  warn_of_unlike_work(log, question, answer.warnings);
  const std::vector<Point> points = log.ranked(question, true);
  for (const Point point : points) {
    Finalist finalist{point, label_of_point(log.study(), point), {}, log.violation(point, question) == 0};
    for (const Figure* figure : answer.figures) finalist.figures.push_back(series_at(log, point, *figure));
    if (const Figure* figure = question.objective.figure;
        figure != nullptr && finalist.is_within_limits && point != points.front())
      finalist.is_tied = are_tied(log.samples(point, *figure), log.samples(points.front(), *figure), points.size());
    answer.finalists.push_back(std::move(finalist));
  }
  answer.text = describe_best(log, question, answer);
  answer.power_is_estimate = !points.empty() && log.find(points.front())->first.result.power_is_estimate;
  if (!answer.is_found()) return answer;
  warn_of_close_limits(log, question, points.front(), answer.warnings);
  if (!end.is_settled)
    answer.warnings.emplace_back("some neighbours of the best point were not tried; allow the search more points");
  append_new(answer.warnings, log.find(points.front())->first.result.warnings);
  return answer;
}

std::string label_of_point(const Study& study, Point point) {
  std::vector<std::size_t> factors;
  for (std::size_t factor = 0; factor < study.factors.size(); ++factor) {
    if (!study.ignores(point, factor)) factors.push_back(factor);
  }
  const std::string label = study.label(point, factors);
  return label.empty() ? "the only point" : label;
}

std::string_view status_of(const Visit& visit) {
  if (visit.has_figures()) return visit.is_finalist() ? "confirmed" : "simulated";
  return visit.is_too_large() ? "does not fit" : name_of(visit.decisive().status);
}

std::string command_of(const Study& study, Point point) {
  const RunRequest request = study.request(point * study.runs);
  std::string command = "dagcast run";
  const auto add = [&](const char* flag, const std::string& value, const std::string& usual) {
    if (value != usual) command += fmt::format(" --{}{}{}", flag, value.starts_with('-') ? "=" : " ", for_shell(value));
  };
  add("platform", request.platform, RunRequest().platform);
  add("workload", request.workload, "");
  add("runtime", request.runtime, "");
  add("scheduler", request.scheduler, "");
  add("eviction", request.eviction, "");
  add("engine", request.engine, RunRequest().engine);
  for (const std::string& change : request.overrides) add("set", change, "");
  return command;
}

}  // namespace dagcast
