#include "study/search/proposals.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace dagcast {
namespace {

constexpr std::size_t kMostCandidates = 2000;
constexpr std::size_t kMostTeachers = 200;
// Noise may take a run a little below the bound of its mean costs.
constexpr double kBoundSlack = 1.02;
constexpr double kNoCutoffS = 1e300;
// A smaller gain is not worth a run.
constexpr double kLeastGain = 0.002;

// Differences of a few percent count in full, and a cliff does not swamp them.
double soften(double excess) { return std::asinh(excess / 0.05); }

bool bounds_time(const Aim& aim) { return aim.figure != nullptr && aim.figure->is_bounded && !aim.is_upward; }

}  // namespace

Proposer::Proposer(const Space& space, const Logbook& log, const Question& question, RandomStream random)
    : space_(space),
      log_(log),
      question_(question),
      random_(random),
      ranked_(log.ranked(question)),
      best_(log.best(question)) {
  const auto cut_at = [&](double time_s) {
    cutoff_s_ = std::min(cutoff_s_.value_or(kNoCutoffS), kBoundSlack * time_s);
  };
  if (bounds_time(question.objective)) cut_at(best_ ? log.value(*best_, question.objective) : kNoCutoffS);
  for (const Limit& limit : question.limits) {
    // Until a point keeps to the limit, the nearest miss leads the way.
    if (bounds_time(limit.aim))
      cut_at(best_ ? limit.value
                   : (ranked_.empty() ? kNoCutoffS : std::max(limit.value, log.value(ranked_.front(), limit.aim))));
  }
}

// What needs no run is settled first: limits on settings, and whether a setting would be any better.
bool Proposer::is_open(Point point) const {
  if (!log_.study().is_valid(point)) return false;
  if (const Visit* visit = log_.find(point)) {
    if (visit->first.status != RunStatus::pruned || (cutoff_s_ && visit->first.result.lower_bound_s > *cutoff_s_))
      return false;
  }
  if (question_.objective.figure == nullptr && best_ &&
      log_.badness(point, question_.objective) >= log_.badness(*best_, question_.objective))
    return false;
  return std::ranges::none_of(question_.limits, [&](const Limit& limit) {
    return limit.aim.figure == nullptr && log_.excess(point, limit) > 0;
  });
}

std::vector<Point> Proposer::sample_open() {
  constexpr std::size_t kMostDraws = 20 * kMostCandidates;
  const std::size_t size = space_.size();
  std::set<Point> points;
  // A small space is gone through whole, so that no open point is missed.
  for (std::size_t draw = 0;
       draw < std::min(size, kMostDraws) && (size <= kMostDraws || points.size() < kMostCandidates); ++draw) {
    const Point point = log_.study().original(size <= kMostDraws ? draw : random_.next() % size);
    if (is_open(point)) points.insert(point);
  }
  std::vector<Point> sample(points.begin(), points.end());
  for (std::size_t index = 0; index < std::min(sample.size(), kMostCandidates); ++index)
    std::swap(sample[index], sample[index + random_.below(sample.size() - index)]);
  sample.resize(std::min(sample.size(), kMostCandidates));
  return sample;
}

std::vector<Point> Proposer::spread(std::size_t count) {
  const std::vector<Point> open = sample_open();
  std::vector<Coordinates> places;
  places.reserve(open.size());
  for (const Point point : open) places.push_back(space_.coordinates(point));
  std::vector<double> distances(open.size(), INFINITY);
  const auto keep_away_from = [&](const Coordinates& taken) {
    for (std::size_t index = 0; index < open.size(); ++index) {
      double squares = 0;
      for (std::size_t axis = 0; axis < taken.size(); ++axis)
        squares += std::min(1.0, std::pow(taken[axis] - places[index][axis], 2));
      distances[index] = std::min(distances[index], squares);
    }
  };
  for (const Point visited : teachers()) keep_away_from(space_.coordinates(visited));
  std::vector<Point> points;
  while (points.size() < std::min(count, open.size())) {
    const auto farthest = static_cast<std::size_t>(std::ranges::max_element(distances) - distances.begin());
    points.push_back(open[farthest]);
    keep_away_from(places[farthest]);
    distances[farthest] = -1;
  }
  return points;
}

std::vector<Point> Proposer::steps() const {
  if (ranked_.empty()) return {};
  std::set<Point> points;
  const auto is_closed = [&](Point point) { return !is_open(point); };
  const auto halve = [&](const auto& next, const auto& end) {
    const auto room = std::find_if(next, end, is_closed) - next;
    if (room > 0) points.insert(next[room / 2]);
  };
  for (const auto& [line, is_ordered] : space_.lines_through(ranked_.front())) {
    if (is_ordered) {
      const auto own = std::ranges::find(line, ranked_.front());
      halve(own + 1, line.end());
      halve(std::reverse_iterator(own), line.rend());
    } else {
      std::ranges::remove_copy_if(line, std::inserter(points, points.end()), is_closed);
    }
  }
  return {points.begin(), points.end()};
}

std::vector<Point> Proposer::teachers() const {
  const std::set<Point> leaders(
      ranked_.begin(), ranked_.begin() + static_cast<std::ptrdiff_t>(std::min(ranked_.size(), kMostTeachers / 2)));
  std::vector<Point> points;
  for (const auto& visit : log_.visits()) points.push_back(visit.first);
  const auto luck = [](Point point) { return RandomStream(point).next(); };
  std::ranges::sort(points, {}, [&](Point point) { return std::pair(!leaders.contains(point), luck(point)); });
  points.resize(std::min(points.size(), kMostTeachers));
  std::ranges::sort(points, {}, luck);
  return points;
}

std::optional<Surrogate> Proposer::learn(const std::function<std::optional<double>(Point)>& value_at) const {
  std::vector<Coordinates> places;
  std::vector<double> values;
  for (const Point point : teachers()) {
    if (const std::optional<double> value = value_at(point)) {
      places.push_back(space_.coordinates(point));
      values.push_back(*value);
    }
  }
  return values.empty() ? std::nullopt : std::optional(Surrogate(places, values, space_.is_ordered()));
}

// A pruned point is taken to lie as far above its bound as the best does.
std::optional<Surrogate> Proposer::learn(const Aim& aim, double level) const {
  const double least_s = ranked_.empty() ? 0 : log_.find(ranked_.front())->first.result.lower_bound_s;
  const double over_bound = least_s > 0 && bounds_time(aim) ? log_.value(ranked_.front(), aim) / least_s : 1;
  return learn([&](Point point) -> std::optional<double> {
    const Visit& visit = *log_.find(point);
    if (visit.has_figures()) return soften(log_.badness(point, aim) - level);
    if (visit.first.status != RunStatus::pruned || !bounds_time(aim)) return std::nullopt;
    return soften(Logbook::badness_of(over_bound * visit.first.result.lower_bound_s, aim) - level);
  });
}

// The expected gain, times the chance that the point runs and keeps to the limits (Schonlau, Welch and Jones, 1998).
Surrogate Proposer::rate(std::vector<Candidate>& candidates, double& best_chance) const {
  const auto has_failed = [&](Point point) { return log_.find(point)->decisive().status < RunStatus::pruned; };
  std::vector<Surrogate> hurdles;
  if (std::ranges::any_of(teachers(), has_failed))
    hurdles.push_back(learn([&](Point point) { return has_failed(point) ? 1 : -1; }).value());
  for (const Limit& limit : question_.limits) {
    if (limit.aim.figure != nullptr)
      hurdles.push_back(learn(limit.aim, Logbook::badness_of(limit.value, limit.aim)).value());
  }
  const Aim& aim = question_.objective;
  const double level = log_.badness(ranked_.front(), aim);
  const std::optional<Surrogate> objective = aim.figure != nullptr ? learn(aim, level) : std::nullopt;
  for (Candidate& candidate : candidates) {
    double chance = 1;
    for (const Surrogate& hurdle : hurdles) chance *= hurdle.guess(candidate.place).chance_below(0);
    candidate.promise = chance;
    if (best_ && objective) {
      const Surrogate::Guess guess = objective->guess(candidate.place);
      candidate.promise *= guess.expected_shortfall(soften(-kLeastGain));
      chance *= guess.chance_below(soften(-kLeastGain));
    } else if (best_) {
      candidate.promise *= std::min(1.0, level - log_.badness(candidate.point, aim));
    }
    best_chance = std::max(best_chance, chance);
  }
  if (objective) return *objective;
  return hurdles.empty() ? learn([](Point /*point*/) { return 0; }).value() : hurdles.back();
}

Proposer::Choice Proposer::promising(std::size_t count, std::size_t step_count) {
  if (ranked_.empty()) return {spread(count), 1};
  const std::vector<Point> near = steps();
  std::set<Point> points(near.begin(), near.end());
  if (step_count < count) {
    std::ranges::copy(sample_open(), std::inserter(points, points.end()));
    // A sample of a large space has too few points near the best.
    for (const Space::Line& line : space_.lines_through(ranked_.front())) {
      for (std::size_t index = 0; index < line.points.size(); index += 1 + line.points.size() / kMostTeachers) {
        if (is_open(line.points[index])) points.insert(line.points[index]);
      }
    }
  }
  std::vector<Candidate> candidates;
  candidates.reserve(points.size());
  for (const Point point : points)
    candidates.push_back({point, space_.coordinates(point), std::ranges::binary_search(near, point)});
  Choice choice;
  if (candidates.empty()) return choice;
  const Surrogate guide = rate(candidates, choice.best_chance);
  while (choice.points.size() < count && !candidates.empty()) {
    const bool wants_step = choice.points.size() < step_count;
    const auto chosen = std::ranges::max_element(
        candidates, {}, [&](const Candidate& one) { return std::pair(wants_step && one.is_step, one.promise); });
    const Candidate taken = std::move(*chosen);
    candidates.erase(chosen);
    choice.points.push_back(taken.point);
    // Its run will tell of its like too.
    for (Candidate& other : candidates) other.promise *= 1 - guide.likeness(taken.place, other.place);
  }
  return choice;
}

}  // namespace dagcast
