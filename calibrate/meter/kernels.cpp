// Times each call of an excerpt of the workload on native StarPU: on one core, then on all.

#include <cmath>
#include <deque>
#include <map>
#include <random>

#include "calibrate/excerpt.hpp"
#include "calibrate/fitting/overhead_model.hpp"
#include "calibrate/kernel_census.hpp"
#include "calibrate/kernel_key.hpp"
#include "calibrate/meter/meters.hpp"
#include "calibrate/portable/sample_log.hpp"
#include "importers/load.hpp"
#include "sim/engines/native/helper/runner.hpp"
#include "sim/engines/native/helper/topology.hpp"

namespace dagcast::meter {
namespace {

using native::Timeline;

constexpr std::size_t kMostCallsLogged = 256;
constexpr std::size_t kMostRuns = 12;

bool data_fit_kernels(const TaskGraph& graph) {
  try {
    const Computation checked(graph);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// As many as give each core work, and as fit in half the free memory.
std::size_t copies_to_fill(const TaskGraph& excerpt, std::size_t cores) {
  std::vector<double> times_s;
  double total_s = 0;
  for (TaskId task = 0; task < excerpt.task_count(); ++task) {
    total_s += times_s.emplace_back(nominal_time_s(excerpt.operations()[excerpt.task(task).operation]));
  }
  double bytes = 1;
  for (DataId data = 0; data < excerpt.data_count(); ++data)
    bytes += static_cast<double>(excerpt.datum(data).size_bytes);
  const double wanted =
      std::ceil(static_cast<double>(cores) * std::ranges::max(excerpt.bottom_levels(times_s)) / total_s);
  return static_cast<std::size_t>(
      std::max(1.0, std::min(wanted, static_cast<double>(available_memory_bytes()) / 2 / bytes)));
}

// By execution: the seconds that other workers spent executing during it.
std::vector<double> overlaps_s(const Timeline& timeline) {
  std::vector<std::pair<double, std::size_t>> events;  // an odd number is an end
  for (const Timeline::Execution& execution : timeline.executions) {
    events.emplace_back(execution.start_s, events.size());
    events.emplace_back(execution.end_s, events.size());
  }
  std::ranges::sort(events);
  std::vector<double> overlaps(timeline.executions.size());
  double so_far_s = 0;
  double before_s = 0;
  int busy = 0;
  for (const auto& [date_s, number] : events) {
    so_far_s += std::max(0, busy - 1) * (date_s - std::exchange(before_s, date_s));
    const int sign = number % 2 == 0 ? -1 : 1;
    busy -= sign;
    overlaps[number / 2] += sign * so_far_s;
  }
  return overlaps;
}

std::string log_calls(const Scenario& scenario, const Timeline& timeline) {
  struct Calls {
    std::vector<double> times_s;
    double total_s = 0;
    double overlap_s = 0;
  };
  std::map<OperationId, Calls> by_operation;
  const std::vector<double> overlaps = overlaps_s(timeline);
  for (std::size_t i = 0; i < overlaps.size(); ++i) {
    const Timeline::Execution& execution = timeline.executions[i];
    Calls& calls = by_operation[execution.operation];
    calls.total_s += calls.times_s.emplace_back(execution.end_s - execution.start_s);
    calls.overlap_s += overlaps[i];
  }
  const auto neighbours = static_cast<double>(scenario.machine.workers().size() - 1);
  std::string lines;
  for (const auto& [id, calls] : by_operation) {
    const Operation& operation = scenario.graph.operations()[id];
    if (!has_cpu_kernel(operation)) continue;
    std::vector<double> logged_s;
    std::ranges::sample(calls.times_s, std::back_inserter(logged_s), kMostCallsLogged, std::minstd_rand(id + 1));
    lines += sample_line((neighbours == 0 ? "cpu time_s " : "cpu crowded_s ") + kernel_key(operation), logged_s);
    if (neighbours > 0)
      lines += sample_line("cpu busy_share " + kernel_key(operation), {calls.overlap_s / neighbours / calls.total_s});
  }
  return lines;
}

}  // namespace

// The runs on one core and on all take turns, so that a slow spell of the machine does not pass for a slow-down.
std::string measure_kernels(const std::string& workload, double budget_s) {
  const TaskGraph graph = load_workload(workload);
  ExcerptPlan plan{has_cpu_kernel, budget_s / 2};
  plan.isolates_tasks = !data_fit_kernels(make_excerpt(graph, plan));
  const Scenario alone = on_cores(1, make_excerpt(graph, plan));
  if (alone.graph.task_count() == 0) return "";
  const std::size_t cores = native::this_machine().cores.size();
  plan.copies = copies_to_fill(alone.graph, cores);
  const Scenario crowded = on_cores(cores, make_excerpt(graph, plan));
  std::vector<const Scenario*> scenarios{&alone};
  if (cores > 1) scenarios.push_back(&crowded);

  std::deque<native::Runner> runners;
  for (const Scenario* scenario : scenarios) {
    runners.emplace_back(*scenario).computation().fill(0);
    runners.back().run({.scheduler = kProbedSchedulers.front()});
  }
  std::string lines;
  const std::size_t first = std::random_device()() % kProbedSchedulers.size();
  const double end_s = now_s() + 2 * budget_s;
  for (std::size_t run = 0; run == 0 || (run < kMostRuns && now_s() < end_s); ++run) {
    for (std::size_t i = 0; i < runners.size(); ++i) {
      runners[i].computation().fill(run + 1);
      lines += log_calls(*scenarios[i],
                         runners[i].run({.scheduler = kProbedSchedulers[(first + run) % kProbedSchedulers.size()]}));
    }
  }
  return lines;
}

}  // namespace dagcast::meter
