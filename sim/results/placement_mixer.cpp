#include "sim/results/placement_mixer.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

namespace dagcast {
namespace {

constexpr double kTolerance = 1e-11;
constexpr std::size_t kMostPivotsPerGroup = 200;

double dot(const std::vector<double>& one, const std::vector<double>& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}

double sum(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

}  // namespace

PlacementMixer::PlacementMixer(std::size_t groups) : groups_(groups), columns_(groups, Loads(groups)), basis_(groups) {
  std::iota(basis_.begin(), basis_.end(), 0);
  for (std::size_t group = 0; group < groups; ++group) columns_[group][group] = 1;
  inverse_ = columns_;
}

bool PlacementMixer::add_and_solve(const Loads& loads) {
  columns_.push_back(loads);
  for (std::size_t pivots = 0; pivots < kMostPivotsPerGroup * groups_; ++pivots) {
    const std::size_t entering = choose_entering();
    if (entering == columns_.size()) return true;
    if (!pivot(entering)) break;
  }
  return false;
}

double PlacementMixer::length() const { return 1 / sum(duals()); }

std::vector<double> PlacementMixer::weights() const {
  std::vector<double> weights = duals();
  for (double& weight : weights) weight = std::max(0.0, weight);
  return weights;
}

std::vector<double> PlacementMixer::duals() const {
  std::vector<double> duals(groups_);
  for (std::size_t row = 0; row < groups_; ++row) {
    if (basis_[row] >= groups_) std::ranges::transform(duals, inverse_[row], duals.begin(), std::plus());
  }
  // A group with time to spare has no weight. Rounding would leave it one, which a heavy load would magnify.
  for (const std::size_t column : basis_) {
    if (column < groups_) duals[column] = 0;
  }
  return duals;
}

std::size_t PlacementMixer::choose_entering() const {
  const std::vector<double> weights = duals();
  std::size_t entering = columns_.size();
  double best_gain = kTolerance;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const double gain = (column < groups_ ? 0 : 1) - dot(weights, columns_[column]);
    if (gain <= best_gain || std::ranges::count(basis_, column) > 0) continue;
    entering = column;
    best_gain = gain;
  }
  return entering;
}

// The right-hand side is all ones, so a row's value is the sum of its inverse.
bool PlacementMixer::pivot(std::size_t entering) {
  std::vector<double> direction(groups_);
  for (std::size_t row = 0; row < groups_; ++row) direction[row] = dot(inverse_[row], columns_[entering]);
  const double least_step = kTolerance * std::ranges::max(direction);
  std::size_t leaving = groups_;
  double least_ratio = std::numeric_limits<double>::infinity();
  for (std::size_t row = 0; row < groups_; ++row) {
    if (direction[row] <= std::max(0.0, least_step)) continue;
    // Of rows that tie but for rounding, the largest pivot is the safest.
    const double ratio = (std::max(0.0, sum(inverse_[row])) + kTolerance) / direction[row];
    if (ratio >= least_ratio) continue;
    leaving = row;
    least_ratio = ratio;
  }
  if (leaving == groups_) return false;
  for (double& value : inverse_[leaving]) value /= direction[leaving];
  for (std::size_t row = 0; row < groups_; ++row) {
    for (std::size_t group = 0; row != leaving && group < groups_; ++group)
      inverse_[row][group] -= direction[row] * inverse_[leaving][group];
  }
  basis_[leaving] = entering;
  return true;
}

}  // namespace dagcast
