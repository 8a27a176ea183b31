#pragma once

#include <cstddef>
#include <vector>

namespace dagcast {

/// Mixes placements of the work so that the most loaded group ends first.
///
/// It runs as many copies of the placements as fit in a unit of time: maximise sum(x) with loads * x <= 1 and x >= 0.
/// Running none is feasible, so the revised simplex method needs no first phase, and goes on from its last basis.
class PlacementMixer {
 public:
  /// The work that each worker of a group gets. Figures near 1 suit the tolerances.
  using Loads = std::vector<double>;

  explicit PlacementMixer(std::size_t groups);

  /// False if it finds no optimum.
  bool add_and_solve(const Loads& loads);
  /// Of the best mix.
  double length() const;
  /// The dual: how much each group's load limits the mix.
  std::vector<double> weights() const;

 private:
  std::vector<double> duals() const;
  /// `columns_.size()` if no column would improve the mix.
  std::size_t choose_entering() const;
  bool pivot(std::size_t entering);

  std::size_t groups_;
  std::vector<Loads> columns_;  // the slack of each group, then the placements
  std::vector<std::size_t> basis_;
  std::vector<std::vector<double>> inverse_;  // of the basis, by row
};

}  // namespace dagcast
