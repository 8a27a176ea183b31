#include "study/search/surrogate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace dagcast {
namespace {

constexpr std::array kReaches{0.1, 0.25, 0.6, 1.5, 4.0};
constexpr std::array kRoughnesses{1e-6, 1e-4, 1e-2};
constexpr std::size_t kMostValuesToChoose = 80;
// Values that are all alike must not rule out that others differ.
constexpr double kLeastVariance = 0.01;

double dot(std::span<const double> one, std::span<const double> other) {
  return std::transform_reduce(one.begin(), one.end(), other.begin(), 0.0);
}

}  // namespace

double Surrogate::Guess::chance_below(double level) const {
  return std::erfc((mean - level) / deviation / std::numbers::sqrt2) / 2;
}

double Surrogate::Guess::expected_shortfall(double level) const {
  const double density = std::exp(-std::pow((level - mean) / deviation, 2) / 2) / std::sqrt(2 * std::numbers::pi);
  return std::max(0.0, (level - mean) * chance_below(level) + deviation * density);
}

Surrogate::Surrogate(std::vector<Coordinates> places, const std::vector<double>& values, std::vector<bool> is_ordered)
    : places_(std::move(places)),
      is_ordered_(std::move(is_ordered)),
      reaches_(is_ordered_.size(), kReaches[2]),
      mean_(std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size())) {
  for (const double value : values) centred_.push_back(value - mean_);
  choose_reaches();
  fit(places_.size());
}

double Surrogate::likeness(const Coordinates& one, const Coordinates& other) const {
  double squares = 0;
  for (std::size_t index = 0; index < one.size(); ++index) {
    // Two choices are as far apart as half of a range.
    const double apart = is_ordered_[index] ? one[index] - other[index] : (one[index] == other[index] ? 0 : 0.5);
    squares += apart * apart / (reaches_[index] * reaches_[index]);
  }
  const double distance = std::sqrt(3 * squares);
  return (1 + distance) * std::exp(-distance);
}

void Surrogate::solve(std::span<double> column) const {
  for (std::size_t row = 0; row < column.size(); ++row)
    column[row] = (column[row] - dot(column.first(row), factor_[row])) / factor_[row][row];
}

double Surrogate::fit(std::size_t count) {
  factor_.clear();
  double log_determinant = 0;
  for (std::size_t index = 0; index < count; ++index) {
    std::vector<double> row(index);
    for (std::size_t other = 0; other < index; ++other) row[other] = likeness(places_[index], places_[other]);
    solve(row);
    const double left = std::max(roughness_, 1 + roughness_ - dot(row, row));
    log_determinant += std::log(left);
    row.push_back(std::sqrt(left));
    factor_.push_back(std::move(row));
  }
  whitened_.assign(centred_.begin(), centred_.begin() + static_cast<std::ptrdiff_t>(count));
  solve(whitened_);
  variance_ = std::max(kLeastVariance, dot(whitened_, whitened_) / static_cast<double>(count));
  return -(static_cast<double>(count) * std::log(variance_) + log_determinant) / 2;
}

// One at a time, with a prior that holds a reach near the middle until the values say otherwise.
void Surrogate::choose_reaches() {
  const std::size_t count = std::min(places_.size(), kMostValuesToChoose);
  const auto choose = [&](double& setting, const auto& choices, double stiffness) {
    setting = *std::ranges::max_element(choices, {}, [&](double choice) {
      setting = choice;
      return fit(count) - stiffness * std::pow(std::log(choice / kReaches[2]), 2);
    });
  };
  for (int pass = 0; pass < 2; ++pass) {
    choose(roughness_, kRoughnesses, 0);
    for (double& reach : reaches_) choose(reach, kReaches, 0.5);
  }
}

Surrogate::Guess Surrogate::guess(const Coordinates& place) const {
  std::vector<double> column(places_.size());
  for (std::size_t index = 0; index < column.size(); ++index) column[index] = likeness(place, places_[index]);
  solve(column);
  return {mean_ + dot(column, whitened_),
          std::sqrt(variance_ * std::max(roughness_, 1 + roughness_ - dot(column, column)))};
}

}  // namespace dagcast
