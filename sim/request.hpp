#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace dagcast {

/// One simulation, in the words of `dagcast run`.
struct RunRequest {
  std::string platform = "recorded";  // that name stands for the machine of an imported trace
  std::string workload;
  std::string scheduler;               // empty to run a network as PyTorch does
  std::string eviction;                // empty for the scheduler's usual partner
  std::vector<std::string> overrides;  // each as for --set
  std::string engine = "simgrid";
  std::string noise = "none";
  std::uint64_t seed = 1;
  std::string trace_path;                         // empty for no trace
  std::uint32_t profile_size = 0;                 // internal: see profile_run
  std::vector<std::string> plugins = {};          // each as for --plugin
  std::string runtime = {};                       // a name or a file; empty for the platform's own
  bool force = false;                             // as --force, for the trace
  std::map<std::string, double> deviations = {};  // internal: see deviate
};

}  // namespace dagcast
