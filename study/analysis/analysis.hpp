#pragma once

#include <array>

#include "study/analysis/statistics.hpp"
#include "study/analysis/summary.hpp"
#include "study/findings/findings.hpp"

namespace dagcast {

struct Metric {
  std::string_view field;
  std::string_view noun;
  std::string_view wins;
  std::optional<Series> Summary::*series;
};

inline constexpr Metric kMakespan{"makespan_s", "time", "is the fastest", &Summary::makespan_s};
inline constexpr Metric kEnergy{"energy_j", "energy", "uses the least energy", &Summary::energy_j};
inline constexpr Metric kLatency{"latency_s", "latency", "answers soonest", &Summary::latency_s};

/// What a contest is judged by: time or latency, and then energy.
using Metrics = std::array<Metric, 2>;

struct Verdict {
  std::optional<std::string> winner;  // nothing when there is no clear difference
  std::string text;
  bool is_tested = false;              // there were rivals, and all had several runs with figures
  std::string outcome = "no verdict";  // in a few words, for a table of many settings
};

/// Configurations that are ranked together.
struct Contest {
  std::string label;
  std::vector<std::size_t> members;
  Metrics metrics{kMakespan, kEnergy};
  std::array<Verdict, 2> verdicts = {};
  std::optional<Explanation> explanation = {};  // these two for a setting
  std::optional<Robustness> robustness = {};
};

/// A configuration less its reference, seed by seed. They differ in their policy, or by one step of one other factor.
struct Difference {
  std::size_t configuration;
  std::size_t reference;
  std::string changed;  // "policy", or the factor's name
  std::string from;
  std::string to;
  std::string metric;
  double reference_mean;
  double mean;
  std::optional<double> low;  // corrected for Analysis::comparisons
  std::optional<double> high;
  bool is_clear;
};

/// One line of the verdict.
struct Finding {
  std::string subject;
  std::string text;
};

struct Analysis {
  std::vector<Summary> configurations;
  std::vector<Contest> settings;   // the policies of each
  std::vector<Contest> workloads;  // all that does the same work on the same engine, on any platform
  std::vector<Difference> differences;
  std::size_t comparisons = 0;  // of each metric
  bool batches_differ = false;  // among the settings of one workload, although the study does not vary them
  std::vector<Finding> headline;
  std::vector<std::string> warnings;
};

/// The least of the members' bounds. They differ where the schedule decides which tasks run.
double shared_lower_bound_s(const Analysis& analysis, const Contest& contest);

/// The members of a contest that finished, ranked by their leading time.
struct Standing {
  std::vector<std::size_t> members;
  std::vector<std::vector<double>> times_s;  // by seed
  Ranking ranking;
};

Standing standing_in(const Analysis& analysis, const Contest& contest);

/// `records` is by run.
Analysis analyse(const Study& study, std::span<const RunRecord> records);

}  // namespace dagcast
