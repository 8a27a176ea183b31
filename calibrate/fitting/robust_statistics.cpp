#include "calibrate/fitting/robust_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "platforms/platform.hpp"

namespace dagcast {
namespace {

// Page faults and cache misses add this much to a tiny kernel in any real run, so they are no outliers.
constexpr double kOrdinaryDelayS = 20e-6;

// The mean over a stretch of the sorted values, whose ends may cut through one.
double mean_between(const std::vector<double>& sorted, double low_share, double high_share) {
  const auto count = static_cast<double>(sorted.size());
  const double low = low_share * count;
  const double high = high_share * count;
  double sum = 0;
  for (auto i = static_cast<std::size_t>(low); i < sorted.size() && static_cast<double>(i) < high; ++i) {
    sum += sorted[i] * (std::min<double>(high, i + 1) - std::max<double>(low, i));
  }
  return sum / (high - low);
}

// Tukey's outer fence, but clear of a very steady kernel, and never far above the median: a quarter of the calls may
// be outliers when there are few.
double fence_s(const std::vector<double>& times_s) {
  const double upper_s = std::min(quantile(times_s, 0.75), 3 * quantile(times_s, 0.5));
  return upper_s + std::max({3 * (upper_s - quantile(times_s, 0.25)), upper_s / 2, kOrdinaryDelayS});
}

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

std::vector<double> pooled(const std::vector<std::vector<double>>& batches) {
  std::vector<double> values;
  for (const std::vector<double>& batch : batches) values.insert(values.end(), batch.begin(), batch.end());
  return values;
}

double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   position - static_cast<double>(below));
}

double middle_mean(std::vector<double> values) {
  std::ranges::sort(values);
  return mean_between(values, 0.25, 0.75);
}

TimeSummary summarise_times(const std::vector<std::vector<double>>& batches_s) {
  std::vector<double> times_s = pooled(batches_s);
  const double mean_of_all_s = mean(times_s);
  const auto is_outlier = [limit_s = fence_s(times_s)](double time_s) { return time_s > limit_s; };
  std::vector<double> batch_means_s;
  for (std::vector<double> batch_s : batches_s) {
    std::erase_if(batch_s, is_outlier);
    if (!batch_s.empty()) batch_means_s.push_back(mean(batch_s));
  }
  std::erase_if(times_s, is_outlier);
  std::ranges::sort(times_s);

  TimeSummary summary{.time_s = middle_mean(batch_means_s), .calls = times_s.size()};
  const double mean_s = mean(times_s);
  if (mean_s == 0) return summary;
  summary.outlier_time_share = mean_of_all_s / mean_s - 1;
  const double scale = summary.time_s / mean_s;
  double squares = 0;
  for (const double time_s : times_s) squares += std::pow(time_s - mean_s, 2);
  summary.stddev_s = scale * std::sqrt(squares / std::max<double>(1, times_s.size() - 1));
  for (std::size_t index = 0; index < kDecileCount && times_s.size() >= kDecileCount; ++index) {
    const auto tenth = static_cast<double>(index);
    summary.deciles_s.push_back(scale * mean_between(times_s, tenth / kDecileCount, (tenth + 1) / kDecileCount));
  }
  std::ranges::sort(summary.deciles_s);  // equal ones may differ in the last digit
  return summary;
}

// The best of the unconstrained fits, over every subset of the features, that has no negative coefficient. Each is
// solved by Gram-Schmidt, which also shows a feature that the others already explain.
std::vector<double> fit_non_negative(const std::vector<std::vector<double>>& features,
                                     const std::vector<double>& targets) {
  const std::size_t count = features.front().size();
  std::vector<double> best(count);
  auto least_error = static_cast<double>(targets.size());
  for (unsigned subset = 1; subset < 1U << count; ++subset) {
    struct Direction {
      std::vector<double> values;        // by target
      std::vector<double> coefficients;  // that give them
    };
    const auto add = [](Direction& sum, double factor, const Direction& term) {
      for (std::size_t i = 0; i < sum.values.size(); ++i) sum.values[i] += factor * term.values[i];
      for (std::size_t i = 0; i < sum.coefficients.size(); ++i) sum.coefficients[i] += factor * term.coefficients[i];
    };
    std::vector<Direction> basis;
    Direction error{std::vector(targets.size(), -1.0), std::vector(count, 0.0)};
    for (std::size_t feature = 0; feature < count; ++feature) {
      if ((subset >> feature & 1) == 0) continue;
      Direction next{{}, std::vector(count, 0.0)};
      next.coefficients[feature] = 1;
      for (std::size_t i = 0; i < targets.size(); ++i) next.values.push_back(features[i][feature] / targets[i]);
      const double whole = dot(next.values, next.values);
      for (const Direction& known : basis)
        add(next, -dot(next.values, known.values) / dot(known.values, known.values), known);
      if (dot(next.values, next.values) <= 1e-12 * whole) continue;
      add(error, -dot(error.values, next.values) / dot(next.values, next.values), next);
      basis.push_back(std::move(next));
    }
    if (std::ranges::min(error.coefficients) < 0 || dot(error.values, error.values) >= least_error - 1e-12) continue;
    least_error = dot(error.values, error.values);
    best = error.coefficients;
  }
  return best;
}

}  // namespace dagcast
