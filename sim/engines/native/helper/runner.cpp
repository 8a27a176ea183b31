#include "sim/engines/native/helper/runner.hpp"

#include "core/error.hpp"
#include "importers/load_scenario.hpp"
#include "sim/engine.hpp"
#include "sim/engines/native/helper/native_replay.hpp"
#include "sim/engines/native/helper/topology.hpp"
#include "sim/engines/starpu/bridge/guard.hpp"
#include "sim/engines/starpu/bridge/startup.hpp"

namespace dagcast::native {
namespace {

const Scenario& checked(const Scenario& scenario) {
  const std::size_t cores = std::min<std::size_t>(this_machine().cores.size(), STARPU_MAXCPUS);
  if (scenario.machine.workers().size() > cores) {
    reject("the platform has {} workers, but this machine offers {} cores; add --set devices.{}.count={}",
           scenario.machine.workers().size(), cores, scenario.machine.group_of(0).name, cores);
  }
  return scenario;  // NOLINT(bugprone-return-const-ref-from-parameter)
}

// A real task has one duration, so the bounds are those of like workers.
void set_measured_bounds(RunResult& result, const TaskGraph& graph, const Timeline& timeline) {
  std::vector<double> durations_s(graph.task_count());
  const double scale = graph.annotations().training ? graph.annotations().training->scale() : 1;
  double total_s = 0;
  for (const Timeline::Execution& execution : timeline.executions) {
    if (execution.task != kNoId) total_s += durations_s[execution.task] = scale * (execution.end_s - execution.start_s);
  }
  const std::vector<double> levels = graph.bottom_levels(durations_s);
  result.critical_path_bound_s = levels.empty() ? 0 : std::ranges::max(levels);
  result.work_bound_s = total_s / static_cast<double>(result.workers.size());
  result.lower_bound_s = std::max(result.critical_path_bound_s, result.work_bound_s);
}

}  // namespace

Runner::Runner(const Scenario& scenario)
    : scenario_(checked(scenario)), computation_(scenario.graph), workspaces_(scenario.machine.workers().size()) {}

Timeline Runner::run(const RunRequest& request, Ledger& ledger) {
  const starpu::SchedulerChoice scheduler = starpu::choose_scheduler(request, scenario_.machine);
  const ScratchFolder scratch;
  starpu::set_environment({{"STARPU_NCPU", std::to_string(workspaces_.size())}}, scratch, scheduler, request.seed);
  starpu::Adapter adapter(scenario_, ledger.trace(), request.seed);
  starpu::start_starpu(scheduler, adapter);
  temporaries_.reclaim_all();
  NativeStorage storage(computation_, temporaries_);
  NativeReplay replay(adapter.live_graph(), ledger, storage, workspaces_, scheduler.needs_energy_model);
  Timeline timeline;
  // StarPU's threads use all of the above, so nothing may unwind past them.
  starpu::guard([&] {
    if (scheduler.starpu_name.empty()) adapter.start(replay, choose_policies(request, scenario_.machine));
    timeline = replay.run();
  });
  starpu_shutdown();
  return timeline;
}

Timeline Runner::run(const RunRequest& request) {
  Ledger unused(scenario_, nullptr);
  return run(request, unused);
}

LossTotals Runner::take_losses() {
  LossTotals totals;
  for (Workspace& workspace : workspaces_) {
    const LossTotals own = std::exchange(workspace.losses, {});
    totals = {totals.loss + own.loss, totals.rows + own.rows, totals.correct_rows + own.correct_rows};
  }
  return totals;
}

std::string starpu_version() {
  std::array<int, 3> parts{};
  starpu_get_version(parts.data(), &parts[1], &parts[2]);
  return fmt::format("StarPU {}.{}.{}", parts[0], parts[1], parts[2]);
}

RunResult run_natively(const RunRequest& request) {
  const Scenario scenario = load_scenario(request);
  Runner runner =
      with_place([&] { return request.workload + " on the native engine"; }, [&] { return Runner(scenario); });
  Timeline timeline;
  RunResult result = record_run(scenario, request, [&](Ledger& ledger) {
    runner.computation().fill(request.seed);
    runner.run(request);
    runner.computation().fill(request.seed);
    timeline = runner.run(request, ledger);
  });
  set_measured_bounds(result, scenario.graph, timeline);
  const double given = result.cost_share.given;
  if (result.work_bound_s > 0) result.cost_share = {.measured = 1 - given, .given = given};
  const starpu::SchedulerChoice scheduler = starpu::choose_scheduler(request, scenario.machine);
  result.scheduler_code = scheduler.origin;
  result.scheduler_options = scheduler.options;
  result.eviction = "starpu";
  return result;
}

}  // namespace dagcast::native
