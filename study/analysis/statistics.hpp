#pragma once

#include <optional>
#include <span>
#include <vector>

namespace dagcast {

struct Estimate {
  double mean = 0;
  /// Half the width of the interval around the mean, from Student's t; nothing for a single sample.
  std::optional<double> margin;
};

Estimate estimate_mean(std::span<const double> samples, double confidence = 0.95);

struct PairedDifference {
  Estimate gap;
  bool is_clear = false;  // its interval leaves out zero
};

/// `samples` less `reference`, pair by pair. The 5% risk of a false verdict is divided among all the `comparisons` that
/// are made together (Bonferroni).
PairedDifference paired_difference(std::span<const double> samples, std::span<const double> reference,
                                   double comparisons);

/// Means this many times apart are tied only for want of seeds.
inline constexpr double kLargeGap = 1.05;

/// What to ask for when one run shows nothing of the spread.
inline constexpr double kFirstGuessOfSeeds = 10;

/// How many pairs like these would make the margin of their difference at most `margin`. The spread of a few pairs is
/// itself uncertain, so this allows for a larger one. It takes two pairs or more.
double pairs_needed(std::span<const double> samples, std::span<const double> reference, double comparisons,
                    double margin);

inline double pair_count(std::size_t count) {
  return static_cast<double>(count) * (static_cast<double>(count) - 1) / 2;
}

/// Which of several series of paired samples is the smallest.
struct Ranking {
  std::size_t best = 0;               // by mean
  std::size_t runner_up = 0;          // the next by mean; the best itself if it is alone
  std::vector<std::size_t> tied{};    // those that cannot be told from the best, by mean
  std::vector<std::size_t> beaten{};  // the others, likewise
};

/// Each series is tested against the best. That is picked after the fact, so all pairs count as comparisons, or else
/// `comparisons` if that is more.
Ranking rank_paired(const std::vector<std::vector<double>>& series, double comparisons = 0);

struct TimeAndEnergy {
  double time_s;
  double energy_j;
};

/// For each point, whether no other is as good in both figures and better in one.
std::vector<bool> pareto_front(std::span<const TimeAndEnergy> points);

}  // namespace dagcast
