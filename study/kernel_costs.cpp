#include "study/kernel_costs.hpp"

#include <algorithm>

#include "importers/load.hpp"
#include "importers/load_scenario.hpp"
#include "platforms/gpu_clock.hpp"
#include "sim/json.hpp"
#include "sim/scenario/adaptation.hpp"

namespace dagcast {

DAGCAST_JSON_TO(KernelCost, kernel, shape, precision, group, calls, flops, bytes, source, time_s, power_w, alone_s,
                repeated_s, repeated_w)
DAGCAST_JSON_TO(KernelCosts, kernels, warnings)

namespace {

// So many that the power limit holds them back in full.
constexpr double kManyCalls = 1e12;

Cost cost_without_others(DeviceGroup& group, const Operation& operation, double calls) {
  settle_clock(group, {&operation, 1}, {&calls, 1});
  return cost_on(group, operation).value();
}

}  // namespace

KernelCosts list_kernel_costs(const RunRequest& request) {
  std::optional<Platform> named = load_named_platform(request);
  TaskGraph graph = load_workload_for(request, named);
  if (!is_network(graph))
    named = load_unless_recorded(request.platform, request.workload, request.overrides, request.runtime);
  Platform platform =
      named ? std::move(*named) : recorded_platform(graph, request.workload, request.overrides, request.runtime);
  adapt(platform, graph);
  const bool uses_devices_only = platform.runtime.program_order && Machine(platform).accelerator_count() > 0;

  KernelCosts costs{.warnings = graph.warnings()};
  const std::vector<double> calls = count_calls(graph);
  for (const DeviceGroup& group : platform.groups) {
    if (group.count == 0 || (uses_devices_only && group.kind == DeviceKind::cpu)) continue;
    DeviceGroup trial = group;
    const auto first = std::ssize(costs.kernels);
    for (OperationId id = 0; id < calls.size(); ++id) {
      const Operation& operation = graph.operations()[id];
      const std::optional<Cost> cost =
          calls[id] > 0 && !operation.is_communication() ? cost_on(group, operation) : std::nullopt;
      if (!cost) continue;
      const Work work = operation.work.value_or(Work{});
      const Cost repeated = cost_without_others(trial, operation, kManyCalls);
      costs.kernels.push_back(
          {operation.kernel, format_shape(operation.shape), std::string(precision_name(operation.precision)),
           group.name, static_cast<std::uint64_t>(calls[id]), work.flops, work.bytes,
           std::string(kCostClassNames.at(static_cast<std::size_t>(cost->source))), cost->time_s, cost->power_w,
           cost_without_others(trial, operation, 1).time_s, repeated.time_s, repeated.power_w});
    }
    std::ranges::stable_sort(costs.kernels.begin() + first, costs.kernels.end(), std::greater(),
                             [](const KernelCost& row) { return static_cast<double>(row.calls) * row.time_s; });
  }
  return costs;
}

std::string to_json(const KernelCosts& costs) { return dump_document(costs); }

}  // namespace dagcast
