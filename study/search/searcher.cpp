#include "study/search/searcher.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "study/analysis/statistics.hpp"
#include "study/search/proposals.hpp"

namespace dagcast {
namespace {

// By default a search looks at this share of the points, within these numbers.
constexpr std::size_t kPointsPerVisit = 7;
constexpr std::size_t kFewestVisits = 48;
constexpr std::size_t kMostVisits = 400;
constexpr std::size_t kFewestPerRound = 4;
constexpr std::size_t kUsualRounds = 25;
// Below this chance of a better point anywhere, a search that has used half its visits stops.
constexpr double kLeastChance = 0.02;
constexpr std::size_t kFinalistsPerRound = 3;
constexpr std::size_t kMostRoundsOfFinalists = 5;
// One seed may be this many standard deviations off.
constexpr double kDoubt = 2;
// A finalist that could gain less than this is not worth its runs.
constexpr double kLeastGain = 0.003;

class Searcher {
 public:
  Searcher(Logbook& log, const Simulator& simulate)
      : log_(log),
        study_(log.study()),
        goal_(study_.goal.value()),
        simulate_(simulate),
        space_(study_),
        random_(study_.first_seed),
        most_visits_(goal_.most_points > 0
                         ? goal_.most_points
                         : std::clamp(study_.valid_count() / kPointsPerVisit, kFewestVisits, kMostVisits)),
        per_round_(goal_.points_per_round > 0 ? goal_.points_per_round
                                              : std::max(kFewestPerRound, most_visits_ / kUsualRounds)) {}

  SearchEnd run() {
    Question absolute{goal_.objective, goal_.limits};
    const std::size_t references = std::erase_if(absolute.limits, [](const Limit& limit) { return limit.is_relative; });
    for (const Limit& limit : goal_.limits) {
      if (!limit.is_relative) continue;
      const Question reference{limit.aim, absolute.limits};
      solve(reference, visits_ + std::max<std::size_t>(1, most_visits_ / 3 / references));
      if (!log_.best(reference, true)) return {absolute};
    }
    Question question = with_relative_limits(absolute);
    solve(question, most_visits_);
    // A later finalist may have set a new best, which tightens its limit.
    for (Question newer = with_relative_limits(absolute);
         !std::ranges::equal(newer.limits, question.limits, {}, &Limit::value, &Limit::value);
         newer = with_relative_limits(absolute)) {
      question = newer;
      take_steps(question, most_visits_);
      hold_finals(question, most_visits_);
    }
    return {question, proposer(question).steps().empty()};
  }

 private:
  Question with_relative_limits(const Question& absolute) const {
    Question question = absolute;
    for (Limit limit : goal_.limits) {
      if (!limit.is_relative) continue;
      limit.value *= log_.value(log_.best({limit.aim, absolute.limits}, true).value(), limit.aim);
      question.limits.push_back(limit);
    }
    return question;
  }

  Proposer proposer(const Question& question) const { return {space_, log_, question, random_.branch(visits_)}; }

  void screen(const Proposer& from, const std::vector<Point>& points) {
    if (points.empty()) return;
    log_.screen(points, from.cutoff_s(), simulate_);
    visits_ += points.size();
    check_batches();
  }

  // A network's default batch follows its plan and its machine, and the smallest would win.
  void check_batches() const {
    const auto follows_batch = [](const Aim& aim) { return aim.figure != nullptr && aim.figure->follows_batch; };
    if (!follows_batch(goal_.objective) && std::ranges::none_of(goal_.limits, follows_batch, &Limit::aim)) return;
    const std::vector<std::size_t> work = study_.batch_factors();
    std::map<std::string, std::uint64_t> batches;
    for (const auto& [point, visit] : log_.visits()) {
      const std::optional<TrainingResult>& training = visit.first.result.training;
      if (!training) continue;
      const std::uint64_t batch =
          batches.try_emplace(study_.label(point, work), training->samples_per_step()).first->second;
      if (batch != training->samples_per_step())
        reject(
            "{}: the points have steps of {} and of {} samples, since the default batch follows the plan and the "
            "machine; give the workload a batch, or use a figure such as samples_per_s or energy_per_sample",
            goal_.place, batch, training->samples_per_step());
    }
  }

  // The last visits are kept for steps from the best point.
  void explore(const Question& question, std::size_t until) {
    const std::size_t start = visits_;
    const std::size_t allowed = until - std::min(until, start);
    if (log_.visits().empty() || study_.valid_count() <= until) {
      Proposer first = proposer(question);
      screen(first, first.spread(study_.valid_count() <= until ? allowed
                                                               : std::min(allowed, std::max(per_round_, allowed / 5))));
    }
    while (visits_ < start + allowed * 3 / 4) {
      Proposer next = proposer(question);
      const std::size_t count = std::min(per_round_, until - visits_);
      const Proposer::Choice choice = next.promising(count, count / 4);
      if (choice.points.empty() || (choice.best_chance < kLeastChance && visits_ >= start + allowed / 2)) break;
      screen(next, choice.points);
    }
    take_steps(question, until);
  }

  void take_steps(const Question& question, std::size_t until) {
    while (visits_ < until) {
      Proposer next = proposer(question);
      const std::size_t count = std::min({per_round_, until - visits_, next.steps().size()});
      if (count == 0) return;
      screen(next, next.promising(count, count).points);
    }
  }

  // The largest that a finalist has shown, on the scale of badness.
  double deviation(const Aim& aim) const {
    double largest = 0;
    for (const auto& [point, visit] : log_.visits()) {
      if (aim.figure == nullptr || !visit.is_finalist() || !visit.has_figures()) continue;
      std::vector<double> values = log_.samples(point, *aim.figure);
      values.push_back(aim.figure->of(visit.first.result, goal_.prices).value());
      const double mean = Logbook::badness_of(estimate_mean(values).mean, aim);
      double squares = 0;
      for (const double value : values) squares += std::pow(Logbook::badness_of(value, aim) - mean, 2);
      largest = std::max(largest, std::sqrt(squares / static_cast<double>(values.size() - 1)));
    }
    return largest;
  }

  // Those that would beat the best finalist if their one seed had been unlucky.
  std::vector<Point> choose_finalists(const Question& question) const {
    const std::optional<Point> champion = log_.best(question, true);
    const bool is_exact = question.objective.figure == nullptr;
    const double doubt = is_exact ? 0 : std::max(0.0, kDoubt * deviation(question.objective) - kLeastGain);
    std::vector<Point> points = log_.ranked(question);
    const bool has_finalist = !log_.ranked(question, true).empty();
    if (!has_finalist && !log_.best(question)) return {points.begin(), points.begin() + (points.empty() ? 0 : 1)};
    std::erase_if(points, [&](Point point) {
      return log_.find(point)->is_finalist() || (champion && log_.badness(point, question.objective) - doubt >=
                                                                 log_.badness(*champion, question.objective));
    });
    for (const Limit& limit : question.limits) {
      const double slack = kDoubt * deviation(limit.aim) + 1e-12;
      std::erase_if(points, [&](Point point) { return log_.excess(point, limit) > slack; });
    }
    std::ranges::stable_sort(points, {}, [&](Point point) { return log_.badness(point, question.objective); });
    // Towards a threshold, they split the doubtful stretch.
    const bool splits = is_exact && has_finalist && points.size() > kFinalistsPerRound;
    std::vector<Point> chosen;
    for (std::size_t index = 0; index < std::min(points.size(), kFinalistsPerRound); ++index)
      chosen.push_back(points[splits ? (index + 1) * points.size() / (kFinalistsPerRound + 1) : index]);
    return chosen;
  }

  void solve(const Question& question, std::size_t until) {
    explore(question, until);
    hold_finals(question, until);
  }

  void hold_finals(const Question& question, std::size_t until) {
    for (std::size_t round = 0; round < kMostRoundsOfFinalists || !log_.best(question, true); ++round) {
      const std::vector<Point> finalists = choose_finalists(question);
      if (finalists.empty()) return;
      log_.confirm(finalists, simulate_);
      take_steps(question, until);
    }
  }

  Logbook& log_;
  const Study& study_;
  const Goal& goal_;
  const Simulator& simulate_;
  Space space_;
  RandomStream random_;
  std::size_t most_visits_;
  std::size_t per_round_;
  std::size_t visits_ = 0;
};

}  // namespace

SearchEnd search(Logbook& log, const Simulator& simulate) { return Searcher(log, simulate).run(); }

}  // namespace dagcast
