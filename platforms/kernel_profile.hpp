#pragma once

#include <optional>
#include <string>
#include <vector>

#include "platforms/cost_model.hpp"

namespace dagcast {

/// What one call keeps a GPU busy with, at its highest clock.
struct KernelProfile {
  double latency_s = 0;
  double compute_s = 0;  // these two overlap
  double memory_s = 0;
  double serial_memory_s = 0;  // traffic that nothing hides
  double empty_s = 0;          // the part of `compute_s` for which the last wave leaves multiprocessors unused
  double flops = 0;            // counted as in fp32, for their energy
  double tensor_flops = 0;     // counted as in 16 bits
  double bytes = 0;
  CostClass source = CostClass::interpolated;

  /// `clock` and `bandwidth` are shares of the highest.
  double time_s(double clock, double bandwidth) const;
};

/// Compute and memory overlap well, but not wholly where they take about as long.
double overlapped_s(double compute_s, double memory_s);

/// Nothing if the group has no model of such a kernel.
std::optional<KernelProfile> profile_kernel(const DeviceGroup& group, const Operation& operation);

/// The same, but nothing if the operation's cost comes from elsewhere, such as the group's rows.
std::optional<KernelProfile> deciding_profile(const DeviceGroup& group, const Operation& operation);

/// The keys that `kernel_models` may have.
std::vector<std::string> kernel_model_names();

}  // namespace dagcast
