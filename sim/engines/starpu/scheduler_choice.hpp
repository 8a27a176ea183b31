#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/graph/task_graph.hpp"
#include "platforms/machine.hpp"
#include "schedulers/starpu_names.hpp"
#include "sim/request.hpp"

namespace dagcast::starpu {

/// StarPU is configured through its environment.
using Variables = std::map<std::string, std::string>;

struct SchedulerChoice {
  std::string starpu_name;  // empty when our own code runs
  Variables variables;
  bool needs_energy_model = false;
  std::string origin = "starpu";  // for RunResult::scheduler_code
  std::map<std::string, std::string> options = {};
};

/// A name that StarPU knows means its own policy, unless `code=dagcast` is given. Raises InputError for an option or
/// an eviction policy that StarPU would ignore.
SchedulerChoice choose_scheduler(const RunRequest& request, const Machine& machine);

/// Raises InputError for a graph that StarPU would need too much memory for.
void check_graph_size(const TaskGraph& graph, const RunRequest& request);

}  // namespace dagcast::starpu
