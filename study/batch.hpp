#pragma once

#include <functional>
#include <list>
#include <vector>

#include "sim/hosting/child.hpp"
#include "sim/request.hpp"
#include "sim/result.hpp"
#include "sim/scenario/scenario.hpp"

namespace dagcast {

inline constexpr unsigned kMostJobs = 1000;

/// The cores that this process may use.
unsigned available_cores();

/// Computes results in forked processes, a few at a time. Only for a process with one thread.
class ProcessPool {
 public:
  /// Gives the result, or raises what computing it raised.
  using Outcome = std::function<RunResult()>;

  explicit ProcessPool(unsigned jobs) : jobs_(jobs) {}

  /// Waits until a process may start. Each `on_end` is called from this, from a later start or from `finish`.
  void start(const std::function<RunResult()>& compute, std::function<void(const Outcome&)> on_end,
             double timeout_s = 0);
  void finish() { wait_until_at_most(0); }
  void wait_for_room() { wait_until_at_most(jobs_ - 1); }

 private:
  struct Running {
    Child child;
    std::function<void(const Outcome&)> on_end;
  };

  void wait_until_at_most(std::size_t count);

  unsigned jobs_;
  std::list<Running> running_;
};

/// Runs each request on the scenario, and hands over the results as they come. The first error ends the batch.
void run_batch(const Scenario& scenario, const std::vector<RunRequest>& requests, unsigned jobs,
               const std::function<void(std::size_t index, const RunResult& result)>& on_result);

}  // namespace dagcast
