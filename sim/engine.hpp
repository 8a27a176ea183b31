#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/io/outputs.hpp"
#include "sim/request.hpp"
#include "sim/results/ledger.hpp"
#include "sim/scenario/noise.hpp"

namespace dagcast {

struct EngineInfo {
  std::string name;
  std::string summary;
  /// Refuses what the engine cannot run, without running anything.
  void (*check)(const Scenario& scenario, const RunRequest& request);
  RunResult (*run)(const Scenario& scenario, const RunRequest& request);
  /// Its runs are real, so two at once would slow each other.
  bool needs_whole_machine = false;
};

const std::vector<EngineInfo>& engines();

/// For the engines that are built on StarPU.
void require_one_plain_machine(const Scenario& scenario, const RunRequest& request);

/// Raises the InputError that a run of this request would.
void check_request(const Scenario& scenario, const RunRequest& request);

/// Knows the run's inputs, and has no claim yet.
Outputs outputs_beside(const RunRequest& request);

// SimGrid allows one simulation per process, so a process may call this only once. Others fork first, or
// use simulate().
RunResult run_in_this_process(const Scenario& scenario, const RunRequest& request);

/// For engines: calls `simulation` with a fresh ledger, completes its result and writes the trace.
RunResult record_run(const Scenario& scenario, const RunRequest& request,
                     const std::function<void(Ledger&)>& simulation);

}  // namespace dagcast
