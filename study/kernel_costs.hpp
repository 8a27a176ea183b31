#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/request.hpp"

namespace dagcast {

/// One kernel call of a workload on one group. docs/gpus.md explains each field.
struct KernelCost {
  std::string kernel;
  std::string shape;
  std::string precision;
  std::string group;
  std::uint64_t calls = 0;
  double flops = 0;
  double bytes = 0;
  std::string source;
  double time_s = 0;
  std::optional<double> power_w;
  double alone_s = 0;
  double repeated_s = 0;
  std::optional<double> repeated_w;
};

struct KernelCosts {
  std::vector<KernelCost> kernels;  // by group, and then those that take the longest in all first
  std::vector<std::string> warnings;
};

/// A network is priced under `pytorch`, unless the request names a runtime.
KernelCosts list_kernel_costs(const RunRequest& request);

std::string to_json(const KernelCosts& costs);

}  // namespace dagcast
