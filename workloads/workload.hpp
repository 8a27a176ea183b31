#pragma once

#include <string>
#include <vector>

#include "core/graph/task_graph.hpp"
#include "core/options.hpp"

namespace dagcast {

struct WorkloadInfo {
  std::string name;
  std::string summary;
  std::vector<OptionInfo> options;
  TaskGraph (*generate)(const Options& options);
};

const std::vector<WorkloadInfo>& workloads();

inline OptionInfo precision_option(const std::string& fallback) {
  return {"precision", fallback, "fp64, fp32, tf32, fp16, bf16 or fp8"};
}

}  // namespace dagcast
