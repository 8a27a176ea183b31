#include "study/analysis/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace dagcast {
namespace {

constexpr double kFalseVerdictRisk = 0.05;
// Two schedules of the same length may add the same times in another order.
constexpr double kRoundingShare = 1e-9;

// By default Boost works in long double, and then aborts the program at its start under Valgrind, which has none.
using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using StudentsT = boost::math::students_t_distribution<double, InDouble>;
using ChiSquared = boost::math::chi_squared_distribution<double, InDouble>;

}  // namespace

Estimate estimate_mean(std::span<const double> samples, double confidence) {
  const auto count = static_cast<double>(samples.size());
  // Summing offsets keeps the mean of equal samples exact.
  double offset = 0;
  for (const double sample : samples) offset += sample - samples.front();
  const double mean = samples.front() + offset / count;
  if (samples.size() < 2) return {mean, std::nullopt};
  double squares = 0;
  for (const double sample : samples) squares += (sample - mean) * (sample - mean);
  const double t = boost::math::quantile(StudentsT(count - 1), (1 + confidence) / 2);
  return {mean, t * std::sqrt(squares / (count - 1) / count)};
}

PairedDifference paired_difference(std::span<const double> samples, std::span<const double> reference,
                                   double comparisons) {
  std::vector<double> differences(samples.size());
  std::ranges::transform(samples, reference, differences.begin(), std::minus<>());
  const Estimate gap = estimate_mean(differences, 1 - kFalseVerdictRisk / comparisons);
  return {gap, gap.margin && std::abs(gap.mean) > *gap.margin + kRoundingShare * reference.front()};
}

double pairs_needed(std::span<const double> samples, std::span<const double> reference, double comparisons,
                    double margin) {
  constexpr double kRiskOfLargerSpread = 0.25;
  constexpr double kMostPairs = 1e9;
  const auto width = [&](double pairs) {
    return boost::math::quantile(StudentsT(pairs - 1), 1 - kFalseVerdictRisk / comparisons / 2) / std::sqrt(pairs);
  };
  auto pairs = static_cast<double>(samples.size());
  const double spread = paired_difference(samples, reference, comparisons).gap.margin.value_or(0) / width(pairs) *
                        std::sqrt((pairs - 1) / boost::math::quantile(ChiSquared(pairs - 1), kRiskOfLargerSpread));
  for (++pairs; spread * width(pairs) > margin && pairs < kMostPairs;) pairs = std::ceil(1.05 * pairs);
  return pairs;
}

Ranking rank_paired(const std::vector<std::vector<double>>& series, double comparisons) {
  std::vector<double> means;
  means.reserve(series.size());
  for (const std::vector<double>& samples : series) means.push_back(estimate_mean(samples).mean);
  std::vector<std::size_t> order(series.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return means[index]; });

  Ranking ranking{order.front(), order[std::min<std::size_t>(1, order.size() - 1)]};
  comparisons = std::max(comparisons, pair_count(series.size()));
  for (const std::size_t other : std::span(order).subspan(1)) {
    (paired_difference(series[other], series[ranking.best], comparisons).is_clear ? ranking.beaten : ranking.tied)
        .push_back(other);
  }
  return ranking;
}

std::vector<bool> pareto_front(std::span<const TimeAndEnergy> points) {
  const auto figures = [&](std::size_t index) { return std::pair(points[index].time_s, points[index].energy_j); };
  std::vector<std::size_t> order(points.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, figures);
  std::vector<bool> is_on_front(points.size());
  std::size_t latest = order.empty() ? 0 : order.front();
  for (const std::size_t index : order) {
    if (points[index].energy_j >= points[latest].energy_j && figures(index) != figures(latest)) continue;
    is_on_front[index] = true;
    latest = index;
  }
  return is_on_front;
}

}  // namespace dagcast
