#pragma once

#include <string>
#include <vector>

#include "calibrate/fitting/kernel_models.hpp"

namespace dagcast {

/// In the words of `dagcast calibrate`.
struct CalibrationRequest {
  std::string workload;
  std::string output_path;
  bool quick = false;
  std::string only;                       // "cpu", "gpu", or empty for all that the machine has
  std::vector<std::string> sample_paths;  // to fit, in place of measuring
  bool through_pytorch = false;           // all of it, on one device
};

struct CalibrationReport {
  Platform platform;
  RowCounts rows;
  std::vector<ModelReport> models;
  std::vector<std::string> warnings;
};

/// Measures this machine, or reads samples, and writes the platform file or adds to it.
CalibrationReport calibrate(const CalibrationRequest& request);

/// What dagcast-measure-gpu and dagcast_measure.py need to measure for the workload.
std::string list_gpu_kernels(const std::string& workload, bool quick);

}  // namespace dagcast
