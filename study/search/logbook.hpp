#pragma once

#include <map>

#include "study/search/space.hpp"

namespace dagcast {

/// A point that a search has looked at.
struct Visit {
  RunRecord first;               // with the study's first seed
  std::vector<RunRecord> fresh;  // a finalist's, with the seeds after that

  /// Of the first run that did not finish, if there is one.
  const RunRecord& decisive() const;
  bool has_figures() const { return decisive().status == RunStatus::ok; }
  bool is_finalist() const { return !fresh.empty(); }
  bool is_too_large() const;
};

/// An objective, and limits that are all absolute.
struct Question {
  Aim objective;
  std::vector<Limit> limits;
};

/// What a search knows of the points.
class Logbook {
 public:
  explicit Logbook(const Study& study) : study_(study) {}

  const Study& study() const { return study_; }
  const std::map<Point, Visit>& visits() const { return visits_; }
  const Visit* find(Point point) const { return visits_.contains(point) ? &visits_.at(point) : nullptr; }

  /// Runs each with the first seed, unless its bound is above the cutoff.
  void screen(const std::vector<Point>& points, std::optional<double> cutoff_s, const Simulator& simulate);
  /// Runs each with the fresh seeds.
  void confirm(const std::vector<Point>& points, const Simulator& simulate);

  /// Whether a point that has figures has this one. A setting is always known.
  bool knows(Point point, const Aim& aim) const {
    return aim.figure == nullptr || aim.figure->of(visits_.at(point).first.result, study_.goal.value().prices);
  }
  /// By seed: the fresh ones for a finalist. Raises InputError if the figure is unknown for such runs.
  std::vector<double> samples(Point point, const Figure& figure) const;
  /// A figure's mean, or a setting's value, which needs no run.
  double value(Point point, const Aim& aim) const;
  /// The logarithm of that, signed so that less is better.
  double badness(Point point, const Aim& aim) const { return badness_of(value(point, aim), aim); }
  static double badness_of(double value, const Aim& aim);
  /// How far it lies beyond the limit, on that scale; 0 or less if it keeps to it.
  double excess(Point point, const Limit& limit) const {
    return badness(point, limit.aim) - badness_of(limit.value, limit.aim);
  }
  /// The sum of the excesses that are above 0.
  double violation(Point point, const Question& question) const;

  /// Those with figures: within the limits by their objective and then their time, and after them the nearest misses.
  std::vector<Point> ranked(const Question& question, bool only_finalists = false) const;
  /// The first of those, if it is within the limits.
  std::optional<Point> best(const Question& question, bool only_finalists = false) const;

 private:
  RunSet runs_of(const std::vector<Point>& points, std::size_t runs, std::uint64_t first_seed) const;

  const Study& study_;
  std::map<Point, Visit> visits_;
};

}  // namespace dagcast
