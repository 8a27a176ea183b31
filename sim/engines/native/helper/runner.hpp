#pragma once

#include "kernels/cpu/computation.hpp"
#include "sim/engines/native/helper/timeline.hpp"
#include "sim/request.hpp"
#include "sim/results/ledger.hpp"

namespace dagcast::native {

/// Really runs a scenario's graph, on StarPU's CPU workers. Buffers and the kernels' plans last from run to run, so
/// only the first pays for them. One run at a time in a process.
class Runner {
 public:
  /// Raises InputError if the machine lacks the cores or the memory, or a task has no real kernel.
  explicit Runner(const Scenario& scenario);

  /// Holds the values that a run starts from, and those that it leaves.
  Computation& computation() { return computation_; }

  /// Takes the request's scheduler and seed.
  Timeline run(const RunRequest& request, Ledger& ledger);
  Timeline run(const RunRequest& request);

  /// Of the loss tasks since the last call.
  LossTotals take_losses();

 private:
  const Scenario& scenario_;
  Computation computation_;
  BufferPool temporaries_;
  std::vector<Workspace> workspaces_;  // by worker
};

std::string starpu_version();

/// An untimed run, then the timed one.
RunResult run_natively(const RunRequest& request);

}  // namespace dagcast::native
