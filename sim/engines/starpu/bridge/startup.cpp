#include "sim/engines/starpu/bridge/startup.hpp"

#include <unistd.h>

#include <filesystem>

#include "core/error.hpp"
#include "core/text.hpp"

namespace dagcast::starpu {

void set_environment(Variables variables, const ScratchFolder& folder, const SchedulerChoice& scheduler,
                     std::uint64_t seed) {
  std::filesystem::create_directories(folder.path() + "/bus");
  std::filesystem::create_directories(folder.path() + "/codelets/45");
  std::vector<std::string> inherited;
  for (char** entry = environ; *entry != nullptr; ++entry) inherited.push_back(split(*entry, '=').front());
  for (const std::string& name : inherited) {
    if (name.starts_with("STARPU_")) unsetenv(name.c_str());
  }
  variables.insert(scheduler.variables.begin(), scheduler.variables.end());
  variables.insert({{"STARPU_HOME", folder.path()},
                    {"STARPU_PERF_MODEL_DIR", folder.path()},
                    {"STARPU_SILENT", "1"},
                    {"STARPU_RAND_SEED", std::to_string(seed % INT32_MAX)}});
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
}

void start_starpu(const SchedulerChoice& scheduler, Adapter& adapter) {
  starpu_conf configuration;
  starpu_conf_init(&configuration);
  configuration.catch_signals = 0;
  const std::string& name = scheduler.starpu_name;
  if (name.empty()) {
    configuration.sched_policy = adapter.policy();
  } else {
    configuration.sched_policy_name = name.c_str();
  }
  if (const int error = starpu_init(&configuration); error != 0) {
    throw SimulationError(fmt::format("starpu_init failed with error {}", error));
  }
  // StarPU falls back on another policy, or on fewer workers, with a warning at most.
  if (!name.empty() && name != starpu_sched_get_sched_policy()->policy_name)
    reject("this build of StarPU has no policy {}", name);
  if (starpu_worker_get_count() != adapter.machine().workers().size())
    throw SimulationError("StarPU did not start every worker");
}

}  // namespace dagcast::starpu
