#include "sim/scenario/cost_doubts.hpp"

#include <algorithm>

#include "core/registry.hpp"
#include "platforms/kernel_profile.hpp"

namespace dagcast {
namespace {

using Names = std::set<std::string>;

// One graph may serve platforms with different groups, so a name that this one lacks is no error in itself.
void doubt_group_names(const Machine& machine, const TaskGraph& graph, Names& doubts) {
  Names unknown;
  for (const Operation& operation : graph.operations()) {
    for (const GroupTime& time : operation.times) {
      if (find_named(machine.groups(), time.group) == nullptr) unknown.insert(time.group);
    }
  }
  for (const std::string& name : unknown) {
    doubts.insert("times in the workload go unused: " + unknown_name("device group", name, names_of(machine.groups())));
  }
}

// A misspelling, in the platform or in the workload, leaves measurements unused and an estimate in their place.
void doubt_kernel_names(const Machine& machine, const TaskGraph& graph, const Names& estimated, Names& doubts) {
  Names unused;
  for (const DeviceGroup& group : machine.groups()) {
    for (const auto& entry : group.kernels) unused.insert(kernel_of_rows(entry.first));
  }
  for (const Operation& operation : graph.operations()) unused.erase(operation.kernel);
  for (const std::string& kernel : unused) {
    std::vector<std::string> suspects(estimated.begin(), estimated.end());
    // Two names from the catalogue are both spelt right.
    std::erase_if(suspects, [&](const std::string& name) {
      return find_kernel(name) != nullptr && find_kernel(kernel) != nullptr;
    });
    if (const auto nearest = nearest_name(kernel, suspects)) {
      doubts.insert(fmt::format("the platform's kernel {} is unused, while {} is estimated; is one misspelt?",
                                quote(kernel), quote(*nearest)));
    }
  }
}

void doubt_precision(const DeviceGroup& group, const Operation& operation, CostClass source, Names& doubts) {
  const bool lacks_peak = group.kind == DeviceKind::gpu && operation.precision > Precision::tf32 &&
                          !group.peak_flops_per_s.contains(operation.precision) &&
                          group.peak_flops_per_s.contains(Precision::fp16);
  if (lacks_peak && (source == CostClass::estimated || deciding_profile(group, operation))) {
    doubts.insert(fmt::format("group {} has no peak_{}, so such kernels run at its speed in {}", quote(group.name),
                              precision_name(operation.precision),
                              has_tensor_cores(group, operation.precision) ? "bf16" : "fp32"));
  }
}

// A core without instructions for 16 bits emulates them.
void doubt_scaled_rows(const DeviceGroup& group, const Operation& operation, Names& doubts) {
  if (group.kind == DeviceKind::cpu && operation.precision > Precision::tf32 && operation.times.empty() &&
      !group.peak_flops_per_s.contains(operation.precision) && group.kernels.contains(operation.kernel))
    doubts.insert(fmt::format(
        "group {} was not measured in {}, which may be many times slower on a CPU; calibrate it in that precision",
        quote(group.name), precision_name(operation.precision)));
}

void doubt_estimate(const Machine& machine, const TaskGraph& graph, const CostTable& costs, OperationId id, GroupId own,
                    Names& doubts) {
  const Operation& operation = graph.operations()[id];
  const DeviceGroup& group = machine.groups()[own];
  if (!group.memory_bandwidth_bytes_per_s && !group.worker_bandwidth_bytes_per_s &&
      group.bandwidth_by_cores_bytes_per_s.empty() && operation.work->bytes > 0) {
    doubts.insert(
        fmt::format("group {} has no memory_bandwidth, so its estimates count FLOPs only, and memory-bound "
                    "kernels come out too fast",
                    quote(group.name)));
  }
  if (group.kernels.contains(operation.kernel) && !deciding_profile(group, operation)) {
    doubts.insert(
        fmt::format("kernel {} is estimated on {}: its rows there need 'flops' and 'bytes' to serve other shapes",
                    quote(operation.kernel), group.name));
  }
  for (GroupId other = 0; other < machine.groups().size(); ++other) {
    const Cost& rival = costs.cost(id, other);
    if (rival.source != CostClass::measured || rival.time_s <= costs.cost(id, own).time_s) continue;
    doubts.insert(fmt::format("{} is measured on {}, but a faster estimate on {} will draw those tasks away",
                              quote(operation.kernel), machine.groups()[other].name, group.name));
  }
}

}  // namespace

std::vector<std::string> known_kernels(const Machine& machine) {
  Names names;
  for (const KernelInfo& kernel : kernel_catalog()) names.emplace(kernel.name);
  for (const DeviceGroup& group : machine.groups()) {
    for (const auto& entry : group.kernels) names.insert(kernel_of_rows(entry.first));
  }
  return {names.begin(), names.end()};
}

std::set<std::string> doubts_about_costs(const Machine& machine, const TaskGraph& graph, const CostTable& costs) {
  Names doubts;
  Names estimated;
  for (OperationId operation = 0; operation < graph.operations().size(); ++operation) {
    for (GroupId group = 0; group < machine.groups().size(); ++group) {
      const CostClass source = costs.cost(operation, group).source;
      const Operation& own = graph.operations()[operation];
      doubt_precision(machine.groups()[group], own, source, doubts);
      if (source == CostClass::extrapolated) doubt_scaled_rows(machine.groups()[group], own, doubts);
      if (source != CostClass::estimated) continue;
      estimated.insert(own.kernel);
      doubt_estimate(machine, graph, costs, operation, group, doubts);
    }
  }
  doubt_group_names(machine, graph, doubts);
  doubt_kernel_names(machine, graph, estimated, doubts);
  return doubts;
}

}  // namespace dagcast
