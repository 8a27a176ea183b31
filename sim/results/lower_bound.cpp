#include "sim/results/lower_bound.hpp"

#include <algorithm>

#include "sim/results/transfer_bound.hpp"
#include "sim/results/work_prices.hpp"

namespace dagcast {
namespace {

// Replicas lift the wait of a write for earlier reads on other nodes, so only the flow of values is sure to hold.
double longest_flow_s(const TaskGraph& graph, const std::vector<double>& durations_s) {
  struct Value {
    double settled_s = 0;  // before the latest run of accumulations or reductions
    double written_s = 0;
    AccessMode mode = AccessMode::read;
  };
  std::vector<Value> values(graph.data_count());
  double longest_s = 0;
  for (TaskId task = 0; task < graph.task_count(); ++task) {
    double start_s = 0;
    for (const Access access : graph.accesses(task)) {
      Value& value = values[access.data];
      if (std::exchange(value.mode, access.mode) != access.mode || access.mode == AccessMode::update)
        value.settled_s = value.written_s;
      if (access.needs_value()) start_s = std::max(start_s, value.settled_s);
    }
    const double end_s = start_s + durations_s[task];
    for (const Access access : graph.accesses(task)) {
      double& written_s = values[access.data].written_s;
      if (access.mode != AccessMode::read)
        written_s = access.mode == AccessMode::write ? end_s : std::max(written_s, end_s);
    }
    longest_s = std::max(longest_s, end_s);
  }
  return longest_s;
}

// By operation and group: the least share of its time on one worker that a task may take on several.
IdTable<double> least_team_shares(const Scenario& scenario, bool may_widen) {
  IdTable<double> shares(0, 1);
  const std::size_t groups = scenario.machine.groups().size();
  for (OperationId id = 0; (may_widen || scenario.costs.has_widths()) && id < scenario.graph.operations().size();
       ++id) {
    for (GroupId group = 0; group < groups; ++group) {
      const std::uint32_t usual = scenario.costs.usual_width(id, group);
      const std::uint32_t most =
          may_widen ? most_workers(scenario.machine.group_in_node(group), scenario.graph.operations()[id]) : usual;
      for (Implementation way = 0; way < scenario.costs.implementation_count(id, group); ++way) {
        const double alone_s = scenario.costs.cost(id, group, way).time_s;
        for (std::uint32_t width = std::max(2U, usual); width <= most && alone_s > 0; ++width) {
          double& share = shares[id * groups + group];
          share = std::min(share, scenario.team_time(id, group, width, way).total_s / alone_s);
        }
      }
    }
  }
  return shares;
}

}  // namespace

LowerBounds lower_bounds(const Scenario& scenario, const Noise& noise, const IdTable<Fate>& fates,
                         const IdTable<Pacing>& pacings, bool may_widen) {
  const TaskGraph& graph = scenario.graph;
  const CostTable& costs = scenario.costs;
  const Prices prices = best_prices(scenario);
  double work_s = 0;
  GroupSet host_groups = 0;
  for (const Worker& worker : scenario.machine.workers())
    host_groups |= worker.node == kHostRam ? GroupSet{1} << worker.group : 0;
  const IdTable<double> team_shares = least_team_shares(scenario, may_widen);
  TaskFloor latest;
  std::pair<OperationId, GroupSet> latest_kind{kNoId, 0};
  const auto add_work = [&](OperationId operation, GroupSet eligible, std::uint64_t noise_key) {
    // Like tasks mostly come in runs.
    const std::pair kind(operation, eligible);
    if (std::exchange(latest_kind, kind) == kind && noise.is_off()) {
      work_s += latest.work_s;
      return latest.fastest_s;
    }
    double fastest_s = std::numeric_limits<double>::infinity();
    latest = {.on_host_s = fastest_s, .has_run = true};
    const auto sample_s = [&](GroupId group) {
      double duration_s = std::numeric_limits<double>::infinity();
      for (Implementation way = 0; way < costs.implementation_count(operation, group); ++way) {
        const Cost& cost = costs.cost(operation, group, way);
        duration_s = std::min(duration_s, noise.duration_s(cost, noise_key, group) * cost.warm_share);
      }
      const double span_s = duration_s * team_shares[operation * scenario.machine.groups().size() + group];
      fastest_s = std::min(fastest_s, span_s);
      if (contains(host_groups, group)) latest.on_host_s = std::min(latest.on_host_s, span_s);
      return duration_s;
    };
    work_s += latest.work_s = cheapest_offer(prices, eligible, sample_s).cost;
    return latest.fastest_s = fastest_s;
  };
  std::vector<double> fastest_s(graph.task_count());
  std::vector<TaskFloor> floors(scenario.machine.routes().empty() ? 0 : graph.task_count());
  // Before each task: the sums of the fastest times and of the work. A repeat has the same ratio as its originals.
  std::vector<std::pair<double, double>> sums_s(graph.annotations().repeats.empty() ? 0 : graph.task_count());
  for (TaskId task = graph.first_counted_task(); task < graph.task_count(); ++task) {
    if (!sums_s.empty() && task > 0) sums_s[task] = {sums_s[task - 1].first + fastest_s[task - 1], work_s};
    if (const Repeat repeat = graph.annotations().repeats[task]) {
      const auto [before, after] = std::pair(sums_s[repeat.first], sums_s[repeat.last + 1]);
      if (after.first == before.first) continue;
      fastest_s[task] = after.first - before.first;
      if (!pacings.empty()) fastest_s[task] = std::min(fastest_s[task], pacings[task].least_s);
      work_s += (after.second - before.second) * fastest_s[task] / (after.first - before.first);
    } else if (fates[task] == Fate::ran) {
      fastest_s[task] = add_work(graph.task(task).operation, costs.eligible_groups(task), task);
      if (floors.empty()) continue;
      floors[task] = latest;
      const WorkerId ranked = scenario.bound_worker(task);
      if (ranked != kNoId && scenario.machine.workers()[ranked].node != kHostRam)
        floors[task].on_host_s = std::numeric_limits<double>::infinity();
    }
    if (fates[task] != Fate::unfolded) continue;
    std::uint32_t index = 0;
    for (const Unfolding::Subtask& subtask :
         graph.annotations().unfoldings[graph.annotations().unfolding_of[task]].subtasks) {
      const double duration_s =
          add_work(subtask.operation, costs.eligible_groups(subtask.operation, 0), Noise::key_within(task, index++));
      fastest_s[task] = std::max(fastest_s[task], duration_s);
    }
  }
  work_s *= graph.annotations().like_ranks;
  if (!scenario.replica_origins.empty()) return {longest_flow_s(graph, fastest_s), work_s};
  const std::vector<double> levels = graph.bottom_levels(fastest_s);
  return {levels.empty() ? 0 : *std::ranges::max_element(levels), work_s, transfer_bound_s(scenario, floors, levels)};
}

double least_time_s(const Scenario& scenario) {
  const Annotations& notes = scenario.graph.annotations();
  if (!notes.requests.empty() || !notes.prunings.empty() || !notes.unfolding_of.empty()) return 0;
  const double bound_s =
      lower_bounds(scenario, Noise("none", 0), {}, {}, !scenario.machine.runtime().program_order).highest_s();
  return notes.training ? bound_s * notes.training->scale() / static_cast<double>(notes.training->run_steps) : bound_s;
}

}  // namespace dagcast
