#pragma once

#include <span>
#include <vector>

namespace dagcast {

std::vector<double> pooled(const std::vector<std::vector<double>>& batches);
double mean(std::span<const double> values);
/// With straight lines between the sorted values, of which there is at least one.
double quantile(std::vector<double> values, double share);
/// The mean of the middle half.
double middle_mean(std::vector<double> values);

struct TimeSummary {
  double time_s = 0;
  double stddev_s = 0;
  std::vector<double> deciles_s;  // none from fewer than ten calls
  std::size_t calls = 0;          // without the outliers
  double outlier_time_share = 0;  // how much the outliers would have added to the mean
};

/// The typical mean of a kernel's calls. It resists single slow calls, such as the first, and also whole batches
/// that met a slow spell of the machine.
TimeSummary summarise_times(const std::vector<std::vector<double>>& batches_s);

/// The coefficients, none negative, that give the least sum of squared relative errors. For a few features only.
std::vector<double> fit_non_negative(const std::vector<std::vector<double>>& features,
                                     const std::vector<double>& targets);

}  // namespace dagcast
