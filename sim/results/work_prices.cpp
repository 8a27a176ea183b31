// The linear programme spreads divisible tasks over unlike groups so that the busiest ends first. The prices are its
// dual. Written out it has a row for each kind of task, which may be millions, so it is solved by column generation:
// the placements found so far are mixed, and the prices of the best mix suggest the next placement.

#include "sim/results/work_prices.hpp"

#include <map>
#include <numeric>

#include "sim/results/placement_mixer.hpp"

namespace dagcast {
namespace {

// Stopping early only loosens the bound.
constexpr int kMostPlacements = 400;
constexpr double kClosedGap = 1e-9;

using Loads = PlacementMixer::Loads;
using TaskKind = std::pair<OperationId, GroupSet>;
using TaskCounts = std::vector<std::pair<TaskKind, double>>;

// In the order of the tasks, so that the last digits do not depend on how the operations happen to be numbered.
TaskCounts count_kinds(const Scenario& scenario) {
  TaskCounts counts;
  std::map<TaskKind, std::size_t> positions;
  std::size_t latest = 0;
  for (TaskId task = scenario.graph.first_counted_task(); task < scenario.graph.task_count(); ++task) {
    const TaskKind kind{scenario.graph.task(task).operation, scenario.costs.eligible_groups(task)};
    if (counts.empty() || counts[latest].first != kind)
      latest = positions.try_emplace(kind, counts.size()).first->second;
    if (latest == counts.size()) counts.emplace_back(kind, 0);
    ++counts[latest].second;
  }
  return counts;
}

Loads place_cheapest(const Scenario& scenario, const TaskCounts& counts, const Prices& prices) {
  Loads loads_s(prices.size());
  for (const auto& entry : counts) {
    const auto mean_s = [&](GroupId group) { return scenario.costs.cost(entry.first.first, group).time_s; };
    const GroupId group = cheapest_offer(prices, entry.first.second, mean_s).group;
    loads_s[group] += entry.second * mean_s(group) / scenario.machine.groups()[group].count;
  }
  return loads_s;
}

}  // namespace

Prices best_prices(const Scenario& scenario) {
  const std::vector<DeviceGroup>& groups = scenario.machine.groups();
  const TaskCounts counts = count_kinds(scenario);
  Prices prices(groups.size(), 1 / static_cast<double>(scenario.machine.workers().size()));
  Prices best = prices;
  double best_bound_s = 0;
  double unit_s = 0;  // the solver's tolerances suit figures near 1
  PlacementMixer mixer(groups.size());
  for (int placements = 0; placements < kMostPlacements; ++placements) {
    Loads loads = place_cheapest(scenario, counts, prices);
    double bound_s = 0;
    for (GroupId group = 0; group < groups.size(); ++group)
      bound_s += prices[group] * groups[group].count * loads[group];
    if (bound_s > best_bound_s) std::tie(best, best_bound_s) = std::pair(prices, bound_s);
    if (placements == 0) unit_s = bound_s;
    if (unit_s == 0) break;
    for (double& load : loads) load /= unit_s;
    if (!mixer.add_and_solve(loads) || mixer.length() * unit_s <= best_bound_s * (1 + kClosedGap)) break;

    const std::vector<double> weights = mixer.weights();
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    Prices next(groups.size());
    for (GroupId group = 0; group < groups.size(); ++group)
      next[group] = weights[group] / total / std::max(1U, groups[group].count);
    if (total == 0 || next == prices) break;
    prices = next;
  }
  return best;
}

}  // namespace dagcast
