#pragma once

#include "core/random.hpp"
#include "study/search/logbook.hpp"
#include "study/search/surrogate.hpp"

namespace dagcast {

/// Chooses the points of one round, from what the logbook holds.
class Proposer {
 public:
  Proposer(const Space& space, const Logbook& log, const Question& question, RandomStream random);

  /// No point whose bound on time is above this can be the answer. Nothing if the question does not bound time.
  std::optional<double> cutoff_s() const { return cutoff_s_; }

  /// As far as can be from each other and from those visited.
  std::vector<Point> spread(std::size_t count);
  /// Along each line through the best point, halfway to the nearest that was visited; and its other choices. With
  /// none left, the best point is at a threshold or at a local optimum.
  std::vector<Point> steps() const;

  struct Choice {
    std::vector<Point> points;
    double best_chance = 0;  // that a point anywhere beats the best
  };
  /// The most promising: `step_count` of the steps, and the rest from anywhere.
  Choice promising(std::size_t count, std::size_t step_count);

 private:
  struct Candidate {
    Point point;
    Coordinates place;
    bool is_step;
    double promise = 1;
  };

  bool is_open(Point point) const;
  std::vector<Point> sample_open();
  /// Those that a surrogate learns from, in an order whose start stands for all.
  std::vector<Point> teachers() const;
  std::optional<Surrogate> learn(const std::function<std::optional<double>(Point)>& value_at) const;
  /// Of how far the aim lies above a level of badness.
  std::optional<Surrogate> learn(const Aim& aim, double level) const;
  /// Returns the surrogate that says which candidates are alike.
  Surrogate rate(std::vector<Candidate>& candidates, double& best_chance) const;

  const Space& space_;
  const Logbook& log_;
  const Question& question_;
  RandomStream random_;
  std::vector<Point> ranked_;
  std::optional<Point> best_;
  std::optional<double> cutoff_s_;
};

}  // namespace dagcast
