#include "importers/nccl_tests/fit.hpp"

#include <algorithm>
#include <cmath>

namespace dagcast::nccl_tests {
namespace {

double squared_errors(std::span<const Timing> timings, const Line& line) {
  double sum = 0;
  for (const auto [size_bytes, time_s] : timings) sum += std::pow(line.time_s(size_bytes) / time_s - 1, 2);
  return sum;
}

// For a given ramp the time is linear in the other two.
Line fit_at_ramp(std::span<const Timing> timings, double ramp_bytes) {
  double ones = 0;
  double mixed = 0;
  double sizes = 0;
  double one_sum = 0;
  double size_sum = 0;
  for (const auto [size_bytes, time_s] : timings) {
    const double one = 1 / time_s;
    const double size = Line{0, 1, ramp_bytes}.time_s(size_bytes) / time_s;
    ones += one * one;
    mixed += one * size;
    sizes += size * size;
    one_sum += one;
    size_sum += size;
  }
  const double latency_s = (one_sum * sizes - size_sum * mixed) / (ones * sizes - mixed * mixed);
  return fit_slope(timings, {latency_s > 0 ? latency_s : 0, 0, ramp_bytes});
}

}  // namespace

double Line::time_s(double size_bytes) const {
  return latency_s + (size_bytes + std::sqrt(size_bytes * ramp_bytes)) * s_per_byte;
}

Line fit_slope(std::span<const Timing> timings, Line line) {
  double products = 0;
  double squares = 0;
  for (const auto [size_bytes, time_s] : timings) {
    const double size = Line{0, 1, line.ramp_bytes}.time_s(size_bytes) / time_s;
    products += size * (1 - line.latency_s / time_s);
    squares += size * size;
  }
  line.s_per_byte = products / squares;
  return line;
}

Line fit_line(std::span<const Timing> timings) {
  constexpr int kRampsPerDoubling = 16;
  Line best = fit_at_ramp(timings, 0);
  for (int step = 10 * kRampsPerDoubling; step <= 30 * kRampsPerDoubling; ++step) {
    const Line line = fit_at_ramp(timings, std::exp2(static_cast<double>(step) / kRampsPerDoubling));
    if (squared_errors(timings, line) < squared_errors(timings, best)) best = line;
  }
  return best;
}

double typical_error(std::span<const Timing> timings, const Line& line) {
  std::vector<double> errors;
  for (const auto [size_bytes, time_s] : timings) errors.push_back(std::abs(line.time_s(size_bytes) / time_s - 1));
  std::ranges::sort(errors);
  return errors[errors.size() / 2];
}

}  // namespace dagcast::nccl_tests
