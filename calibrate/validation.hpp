#pragma once

#include <string>
#include <vector>

#include "sim/request.hpp"
#include "sim/result.hpp"

namespace dagcast {

/// docs/calibration.md explains each field. Worker times are summed over the workers.
struct Validation {
  std::string platform;
  std::string workload;
  std::string scheduler;
  std::vector<std::string> overrides;
  std::uint64_t workers = 0;

  double predicted_s = 0;
  double measured_s = 0;
  double error = 0;
  double spread = 0;
  std::vector<double> measured_runs_s;

  double predicted_executing_s = 0;
  std::optional<double> measured_executing_s;
  double predicted_overhead_s = 0;
  std::optional<double> measured_overhead_s;
  // Of a step under PyTorch, where the device can tell.
  std::optional<double> predicted_peak_bytes;
  std::optional<double> measured_peak_bytes;
  std::optional<double> predicted_energy_j;
  std::optional<double> measured_energy_j;
  CostShare cost_share;
  std::vector<std::string> warnings;
};

/// Predicts with the default engine, and really runs on the native one, `runs` times each.
Validation validate(RunRequest request, unsigned runs);

/// The same for one training step under a runtime with no scheduler, which PyTorch really runs. With a `samples_path`,
/// the real runs are those that dagcast_measure.py wrote there.
Validation validate_step(const RunRequest& request, unsigned runs, const std::string& samples_path);

/// What dagcast_measure.py needs to run the step.
std::string describe_step(const std::string& workload);

/// Sets the figures that follow from the real runs' times.
void add_real_runs(Validation& validation, const std::vector<double>& times_s);

std::string to_json(const Validation& validation);

}  // namespace dagcast
