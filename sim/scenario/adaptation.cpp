#include "sim/scenario/adaptation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "platforms/gpu_clock.hpp"
#include "platforms/team_cost.hpp"
#include "sim/scenario/pytorch/host_plan.hpp"
#include "sim/scenario/pytorch/one_program.hpp"

namespace dagcast {
namespace {

std::uint32_t count_ranks(const TaskGraph& graph) {
  std::uint32_t ranks = 1;
  for (TaskId task = 0; task < graph.task_count(); ++task)
    ranks = std::max(ranks, graph.annotations().bindings[task].index + graph.annotations().like_ranks);
  return ranks;
}

// The ranks of a node without accelerators divide its cores among their thread pools.
void seat_ranks(Platform& platform, std::uint32_t ranks) {
  std::uint32_t accelerators = 0;
  for (const DeviceGroup& group : platform.groups) accelerators += group.kind == DeviceKind::cpu ? 0 : group.count;
  if (accelerators > ranks)
    platform.warnings.push_back(
        fmt::format("the program uses {} of the {} accelerators; the options replicas, tensor and stages use more",
                    ranks == 1 ? "one" : std::to_string(ranks), accelerators));
  const std::uint32_t nodes = platform.cluster.node_count();
  for (DeviceGroup& group : platform.groups) {
    if (accelerators == 0) group.program_width = std::max(1U, group.count / ((ranks + nodes - 1) / nodes));
  }
}

}  // namespace

std::vector<double> count_calls(const TaskGraph& graph) {
  std::vector<double> calls(graph.operations().size());
  for (TaskId task = graph.first_counted_task(); task < graph.task_count(); ++task)
    calls[graph.task(task).operation] += static_cast<double>(graph.annotations().weight_of(task));
  return calls;
}

void adapt_platform(Platform& platform, const TaskGraph& graph) {
  for (DeviceGroup& group : platform.groups) use_hardware_threads(group, platform.runtime);
  if (platform.runtime.program_order) seat_ranks(platform, count_ranks(graph));
  const std::vector<double> calls = count_calls(graph);
  double host_s = 0;
  for (OperationId id = 0; id < calls.size() && platform.runtime.program_order; ++id)
    host_s += calls[id] * issue_time_s(platform, graph.operations()[id], true);
  for (DeviceGroup& group : platform.groups) {
    if (platform.runtime.program_order) group.slowdowns = platform.runtime.kernel_slowdowns;
    if (!settle_clock(group, graph.operations(), calls, host_s))
      platform.warnings.push_back(fmt::format(
          "group {} cannot keep to its power_cap even at its lowest clock, and runs at that clock", quote(group.name)));
  }
  for (OtherNodes& others : platform.cluster.others) {
    Platform changed = *others.platform;
    adapt_platform(changed, graph);
    others.platform = std::make_shared<const Platform>(std::move(changed));
  }
}

void adapt_graph(TaskGraph& graph, const Platform& platform) {
  if (platform.runtime.program_order && !graph.annotations().is_one_program) graph = as_one_program(graph, platform);
}

void adapt(Platform& platform, TaskGraph& graph) {
  // A node's share of a cluster comes from a whole that is adapted already.
  if (graph.annotations().is_part_of_cluster) return;
  adapt_graph(graph, platform);
  adapt_platform(platform, graph);
}

}  // namespace dagcast
