// The linear programme spreads divisible tasks over unlike groups so that the busiest ends first. The prices are its
// dual. Written out it has a row for each kind of task, which may be millions, so it is solved by column generation:
// GLPK mixes the placements found so far, and its prices suggest the next placement.

#include "sim/results/work_prices.hpp"

#include <glpk.h>

#include <map>
#include <memory>
#include <numeric>

namespace dagcast {
namespace {

// Stopping early only loosens the bound.
constexpr int kMostPlacements = 400;
constexpr double kClosedGap = 1e-9;

/// The seconds of work that each worker of a group gets.
using Loads = std::vector<double>;
using TaskKind = std::pair<OperationId, GroupSet>;
using TaskCounts = std::vector<std::pair<TaskKind, double>>;

// In the order of the tasks, so that the last digits do not depend on how the operations happen to be numbered.
TaskCounts count_kinds(const Scenario& scenario) {
  TaskCounts counts;
  std::map<TaskKind, std::size_t> positions;
  for (TaskId task = scenario.graph.first_counted_task(); task < scenario.graph.task_count(); ++task) {
    const TaskKind kind{scenario.graph.task(task).operation, scenario.costs.eligible_groups(task)};
    const auto [position, is_new] = positions.try_emplace(kind, counts.size());
    if (is_new) counts.emplace_back(kind, 0);
    ++counts[position->second].second;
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

/// Minimises T over mixes of placements: a row per group keeps its load within T, and the last makes the mix whole.
class Mixer {
 public:
  explicit Mixer(int groups) : groups_(groups), rows_(groups + 2) {
    std::iota(rows_.begin(), rows_.end(), 0);
    glp_add_rows(problem_.get(), groups + 1);
    for (int row = 1; row <= groups; ++row) glp_set_row_bnds(problem_.get(), row, GLP_UP, 0, 0);
    glp_set_row_bnds(problem_.get(), groups + 1, GLP_FX, 1, 1);
    glp_set_obj_coef(problem_.get(), add_column(Loads(groups, -1), 0), 1);
  }

  /// False if the solver fails.
  bool add_and_solve(const Loads& loads) {
    add_column(loads, 1);
    glp_smcp settings;
    glp_init_smcp(&settings);
    settings.msg_lev = GLP_MSG_OFF;
    settings.it_lim = 100 * kMostPlacements;
    return glp_simplex(problem_.get(), &settings) == 0 && glp_get_status(problem_.get()) == GLP_OPT;
  }

  double length() const { return glp_get_obj_val(problem_.get()); }
  double weight(GroupId group) const { return std::max(0.0, -glp_get_row_dual(problem_.get(), group + 1)); }

 private:
  // GLPK counts from 1.
  int add_column(Loads values, double share) {
    values.insert(values.begin(), 0);
    values.push_back(share);
    const int column = glp_add_cols(problem_.get(), 1);
    glp_set_col_bnds(problem_.get(), column, GLP_LO, 0, 0);
    glp_set_mat_col(problem_.get(), column, groups_ + 1, rows_.data(), values.data());
    return column;
  }

  int groups_;
  std::vector<int> rows_;
  std::unique_ptr<glp_prob, decltype(&glp_delete_prob)> problem_{glp_create_prob(), glp_delete_prob};
};

}  // namespace

Prices best_prices(const Scenario& scenario) {
  const std::vector<DeviceGroup>& groups = scenario.machine.groups();
  const TaskCounts counts = count_kinds(scenario);
  Prices prices(groups.size(), 1 / static_cast<double>(scenario.machine.workers().size()));
  Prices best = prices;
  double best_bound_s = 0;
  double unit_s = 0;  // the solver's tolerances suit figures near 1
  Mixer mixer(static_cast<int>(groups.size()));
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

    double total = 0;
    for (GroupId group = 0; group < groups.size(); ++group) total += mixer.weight(group);
    Prices next(groups.size());
    for (GroupId group = 0; group < groups.size(); ++group)
      next[group] = mixer.weight(group) / total / std::max(1U, groups[group].count);
    if (total == 0 || next == prices) break;
    prices = next;
  }
  return best;
}

}  // namespace dagcast
