#pragma once

#include <chrono>
#include <string>

#include "sim/scenario/scenario.hpp"

namespace dagcast::meter {

// Each returns lines of samples.
std::string measure_topology();
std::string measure_bandwidth();
std::string measure_peaks();
std::string measure_overheads();
std::string measure_kernels(const std::string& workload, double budget_s);
/// Idle for an empty key.
std::string measure_cpu_power(const std::string& kernel_key);

/// The graph on that many of this machine's cores, with nominal costs for the schedulers that want some.
Scenario on_cores(std::size_t workers, TaskGraph graph);

inline double now_s() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace dagcast::meter
