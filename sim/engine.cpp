#include "sim/engine.hpp"

#include <algorithm>

#include "core/files.hpp"
#include "core/options.hpp"
#include "core/registry.hpp"
#include "sim/lower_bound.hpp"
#include "sim/run_profile.hpp"
#include "sim/training_result.hpp"

#define DAGCAST_ENGINES(ENTRY) ENTRY(simgrid_engine) ENTRY(starpu_engine) ENTRY(native_engine)

namespace dagcast {

DAGCAST_DEFINE_REGISTRY(EngineInfo, engines, DAGCAST_ENGINES)

void refuse_to_overwrite_input(const RunRequest& request, std::string_view flag, const std::string& path) {
  for (const std::string& input : {request.platform, request.workload, request.runtime}) {
    const std::string name = parse_spec(input).name;
    if (path_exists(name) && is_same_file(name, path)) reject("{} {}: that is one of the run's own inputs", flag, path);
  }
}

void require_one_plain_machine(const Scenario& scenario, const RunRequest& request) {
  const Platform& platform = scenario.machine.platform();
  const Annotations& notes = scenario.graph.annotations();
  const auto refuse_if = [&](bool is_used, const std::string& source, std::string_view what) {
    if (is_used) reject("{}: only the simgrid engine has {}", source, what);
  };
  refuse_if(!scenario.parts.empty(), request.platform, "clusters; add --set cluster.nodes=1");
  refuse_if(platform.disk.has_value(), request.platform, "a disk; add --set disk=null");
  refuse_if(!notes.prunings.empty(), request.workload, "pruning");
  refuse_if(!notes.unfolding_of.empty(), request.workload, "tasks that unfold");
  refuse_if(!notes.bindings.empty(), request.workload, "ranks, which replicas and stages make");
  // StarPU can bring data to host RAM for the application, which is all that an answer to a request needs.
  const TaskGraph& graph = scenario.graph;
  const auto communicates = [&](TaskId task) {
    return graph.operations()[graph.task(task).operation].is_communication();
  };
  const char* others = "communication tasks that do more than read";
  for (TaskId task = 0; task < graph.task_count(); ++task) {
    refuse_if(communicates(task) && std::ranges::count(graph.accesses(task), AccessMode::read, &Access::mode) !=
                                        std::max<std::ptrdiff_t>(1, std::ssize(graph.accesses(task))),
              request.workload, others);
  }
  for (const auto& [before, after] : graph.explicit_dependencies())
    refuse_if(communicates(before) || communicates(after), request.workload, others);
}

void check_request(const Scenario& scenario, const RunRequest& request) {
  const Noise checked(request.noise, request.seed);
  refuse_to_overwrite_input(request, "--trace", request.trace_path);
  require_named(engines(), request.engine, "engine").check(scenario, request);
}

RunResult run_in_this_process(const Scenario& scenario, const RunRequest& request) {
  check_request(scenario, request);
  return require_named(engines(), request.engine, "engine").run(scenario, request);
}

RunResult run_in_this_process(const RunRequest& request) { return run_in_this_process(Scenario(request), request); }

RunResult record_run(const Scenario& scenario, const RunRequest& request,
                     const std::function<void(Ledger&)>& simulation) {
  Trace trace;
  Ledger ledger(scenario, request.trace_path.empty() && request.profile_size == 0 ? nullptr : &trace);
  if (request.trace_path.empty()) {
    simulation(ledger);
  } else {
    // Inside, so that a path that cannot be written fails before a long run, not after.
    write_file(request.trace_path, [&](std::ostream& out) {
      simulation(ledger);
      (names_paje_file(request.trace_path) ? write_paje_trace : write_chrome_trace)(out, scenario, trace);
    });
  }
  RunResult result = ledger.result();
  result.platform = request.platform;
  result.runtime = scenario.machine.runtime().name;
  result.workload = request.workload;
  result.scheduler = request.scheduler;
  result.overrides = request.overrides;
  result.engine = request.engine;
  result.noise = request.noise;
  result.seed = request.seed;
  const LowerBounds bounds = lower_bounds(scenario, Noise(request.noise, request.seed), ledger.fates());
  result.critical_path_bound_s = bounds.critical_path_s;
  result.work_bound_s = bounds.work_s;
  result.lower_bound_s = std::max(bounds.critical_path_s, bounds.work_s);
  // A schedule that meets the bound sums the same times in another order, which may differ in the last digits.
  if (result.lower_bound_s < result.makespan_s * (1 + 1e-9))
    result.lower_bound_s = std::min(result.lower_bound_s, result.makespan_s);
  if (request.profile_size > 0)
    result.profile = profile_run(scenario, trace, result, ledger.critical_path(), request.profile_size);
  result.warnings = scenario.warnings;
  summarise_training(scenario, ledger.tensors_at_peak(), result);
  return result;
}

}  // namespace dagcast
