#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/request.hpp"
#include "sim/result.hpp"

namespace dagcast {

/// Configurations that all run with the same seeds. Each has `runs` consecutive runs.
struct RunSet {
  std::size_t configurations = 0;
  std::function<RunRequest(std::size_t configuration)> request_of;  // with any seed
  std::size_t runs = 1;
  std::uint64_t first_seed = 1;
  double timeout_s = 0;  // 0 for none
  /// With this, a result's `lower_bound_s` is its least_time_s, and a run whose bound is above it is pruned.
  std::optional<double> cutoff_s = {};

  std::size_t run_count() const { return configurations * runs; }
  RunRequest request(std::size_t run) const;
};

RunSet listed_runs(std::vector<RunRequest> requests, std::size_t runs, std::uint64_t first_seed, double timeout_s);

/// Whether one loaded scenario serves both.
bool share_scenario(const RunRequest& one, const RunRequest& other);

enum class RunStatus : std::uint8_t { missing, failed, timeout, pruned, ok };

std::string_view name_of(RunStatus status);

/// What a study keeps of a run. The result has one entry of `workers` for each group, and no `memories`.
struct RunRecord {
  RunStatus status = RunStatus::missing;
  std::string cause;
  RunResult result;
};

RunRecord record_of(RunResult result);
/// How many workers a group of such a result sums up.
double worker_count(const WorkerResult& group, double makespan_s);

/// Does a set's runs, and gives their records by run.
using Simulator = std::function<std::vector<RunRecord>(const RunSet&)>;

}  // namespace dagcast
