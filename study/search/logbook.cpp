#include "study/search/logbook.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/error.hpp"
#include "core/text.hpp"
#include "study/analysis/statistics.hpp"

namespace dagcast {

const RunRecord& Visit::decisive() const {
  const auto failed = std::ranges::find_if(fresh, [](const RunRecord& run) { return run.status != RunStatus::ok; });
  return failed == fresh.end() ? first : *failed;
}

bool Visit::is_too_large() const {
  constexpr std::array kSigns{"out of memory under", "out of memory: ", "of data at once", "start in host RAM take"};
  return std::ranges::any_of(kSigns,
                             [&](const char* sign) { return decisive().cause.find(sign) != std::string::npos; });
}

RunSet Logbook::runs_of(const std::vector<Point>& points, std::size_t runs, std::uint64_t first_seed) const {
  std::vector<RunRequest> requests;
  requests.reserve(points.size());
  for (const Point point : points) requests.push_back(study_.request(point * study_.runs));
  return listed_runs(requests, runs, first_seed, study_.timeout_s);
}

void Logbook::screen(const std::vector<Point>& points, std::optional<double> cutoff_s, const Simulator& simulate) {
  RunSet runs = runs_of(points, 1, study_.first_seed);
  runs.cutoff_s = cutoff_s;
  std::vector<RunRecord> records = simulate(runs);
  for (std::size_t index = 0; index < points.size(); ++index) visits_[points[index]] = {std::move(records[index])};
}

void Logbook::confirm(const std::vector<Point>& points, const Simulator& simulate) {
  std::vector<RunRecord> records = simulate(runs_of(points, study_.runs, study_.first_seed + 1));
  for (std::size_t run = 0; run < records.size(); ++run)
    visits_.at(points[run / study_.runs]).fresh.push_back(std::move(records[run]));
}

std::vector<double> Logbook::samples(Point point, const Figure& figure) const {
  const Visit& visit = visits_.at(point);
  std::vector<double> values;
  for (const RunRecord& run : visit.is_finalist() ? std::span(visit.fresh) : std::span(&visit.first, 1)) {
    const std::optional<double> value = figure.of(run.result, study_.goal.value().prices);
    if (!value) {
      const std::vector<std::string>& lacking = run.result.groups_without_power;
      reject("{}: {} on {} has no figure {}{}", study_.goal->place, run.result.workload, run.result.platform,
             quote(figure.name), lacking.empty() ? "" : "; there are no power figures for " + join(lacking));
    }
    values.push_back(*value);
  }
  return values;
}

double Logbook::value(Point point, const Aim& aim) const {
  if (aim.figure == nullptr) return in_si_units(study_.level(point, aim.factor).text).value();
  return estimate_mean(samples(point, *aim.figure)).mean;
}

// Far from 0, this is the logarithm of twice the value's multiple of a tiny unit. Unlike a logarithm, it takes 0.
double Logbook::badness_of(double value, const Aim& aim) {
  constexpr double kTiny = 1e-15;
  return std::asinh((aim.is_upward ? -value : value) / kTiny);
}

double Logbook::violation(Point point, const Question& question) const {
  // So that 'time <= best' takes the best itself, however its digits were rounded.
  constexpr double kRounding = 1e-12;
  double sum = 0;
  for (const Limit& limit : question.limits) sum += std::max(0.0, excess(point, limit) - kRounding);
  return sum;
}

std::vector<Point> Logbook::ranked(const Question& question, bool only_finalists) const {
  std::vector<std::tuple<double, double, double, Point>> keys;
  for (const auto& [point, visit] : visits_) {
    if (visit.has_figures() && (visit.is_finalist() || !only_finalists))
      keys.emplace_back(violation(point, question), badness(point, question.objective),
                        value(point, {"", &time_figure()}), point);
  }
  std::ranges::sort(keys);
  std::vector<Point> points;
  points.reserve(keys.size());
  for (const auto& key : keys) points.push_back(std::get<3>(key));
  return points;
}

std::optional<Point> Logbook::best(const Question& question, bool only_finalists) const {
  const std::vector<Point> points = ranked(question, only_finalists);
  return !points.empty() && violation(points.front(), question) == 0 ? std::optional(points.front()) : std::nullopt;
}

}  // namespace dagcast
