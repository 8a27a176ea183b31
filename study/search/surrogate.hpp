#pragma once

#include <span>
#include <vector>

namespace dagcast {

using Coordinates = std::vector<double>;

/// A guess at a figure where it has not been simulated: a Gaussian process with a Matern 3/2 kernel (Rasmussen and
/// Williams, 2006), whose reach along each coordinate is fitted to the values.
class Surrogate {
 public:
  /// `is_ordered` is as in Space. It takes one value or more.
  Surrogate(std::vector<Coordinates> places, const std::vector<double>& values, std::vector<bool> is_ordered);

  struct Guess {
    double mean;
    double deviation;

    double chance_below(double level) const;
    /// The mean of how far the value lies below the level, where a value above it counts as 0.
    double expected_shortfall(double level) const;
  };
  Guess guess(const Coordinates& place) const;
  /// From 0 to 1: how much a value at one place tells of the other.
  double likeness(const Coordinates& one, const Coordinates& other) const;

 private:
  /// Of the first `count` values. Returns the logarithm of their likelihood.
  double fit(std::size_t count);
  void choose_reaches();
  /// In place, with the factor's leading rows.
  void solve(std::span<double> column) const;

  std::vector<Coordinates> places_;
  std::vector<double> centred_;
  std::vector<bool> is_ordered_;
  std::vector<double> reaches_;
  double mean_ = 0;
  double variance_ = 1;
  double roughness_ = 1e-4;                  // the share of the variance that no neighbour tells of
  std::vector<std::vector<double>> factor_;  // Cholesky's, by row
  std::vector<double> whitened_;
};

}  // namespace dagcast
