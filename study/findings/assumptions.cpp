#include "study/findings/assumptions.hpp"

#include <map>

#include "core/text.hpp"
#include "importers/load_scenario.hpp"
#include "platforms/files/presets.hpp"
#include "platforms/files/runtime_file.hpp"
#include "sim/scenario/adaptation.hpp"
#include "sim/scenario/deviations.hpp"

namespace dagcast {
namespace {

// Of a group's time, if it ran every task that it can.
constexpr double kLeastShareMoved = 0.01;
constexpr std::size_t kMostKernelsNamed = 3;

double held_out_error(const std::string& name) {
  static const std::map<std::string, double> kErrors{
#include "study/findings/class_errors.inc"
  };
  return kErrors.at(name);
}

// No held-out kernel was extrapolated, or outside the four families. Those take the errors of the next worse class.
double error_of_kernels(CostClass source, const std::string& error_class) {
  if (source == CostClass::measured) return held_out_error("measured");
  const std::string family = error_class.substr(error_class.find(' ') + 1);
  return held_out_error((source == CostClass::interpolated ? "interpolated " : "estimated ") +
                        (family == kKernelFamilyNames.front() ? "fused_attention" : family));
}

std::string name_longest(const std::map<std::string, double>& times_s) {
  std::vector<std::string> kernels;
  kernels.reserve(times_s.size());
  for (const auto& entry : times_s) kernels.push_back(entry.first);
  std::ranges::stable_sort(kernels, std::greater<>(), [&](const std::string& kernel) { return times_s.at(kernel); });
  if (kernels.size() > kMostKernelsNamed) {
    kernels[kMostKernelsNamed - 1] = fmt::format("{} like kernels", kernels.size() - kMostKernelsNamed + 1);
    kernels.resize(kMostKernelsNamed);
  }
  return join_as_list(kernels);
}

void add_kernels(std::vector<Assumption>& list, const Scenario& scenario, GroupId group) {
  struct Class {
    CostClass source;
    double time_s = 0;
    std::map<std::string, double> by_kernel_s = {};
  };
  std::map<std::string, Class> classes;
  const std::vector<double> calls = count_calls(scenario.graph);
  double total_s = 0;
  for (OperationId id = 0; id < calls.size(); ++id) {
    const Operation& operation = scenario.graph.operations()[id];
    const Cost& cost = scenario.costs.cost(id, group);
    if (cost.source == CostClass::given) continue;
    // Subtasks and merges have no task of their own in the graph.
    const double time_s = std::max(1.0, calls[id]) * cost.time_s;
    Class& own = classes.try_emplace(error_class_of(operation, cost.source), Class{cost.source}).first->second;
    own.time_s += time_s;
    own.by_kernel_s[operation.kernel.empty() ? "the tasks" : operation.kernel] += time_s;
    total_s += time_s;
  }
  const std::string& name = scenario.machine.group_in_node(group).name;
  for (const auto& [error_class, own] : classes) {
    if (own.time_s <= kLeastShareMoved * total_s) continue;
    const std::string kernels = name_longest(own.by_kernel_s) + " on " + name;
    list.push_back(
        {fmt::format("the {} times of {}", kCostClassNames.at(static_cast<std::size_t>(own.source)), kernels),
         kernel_times_of(name, error_class), error_of_kernels(own.source, error_class),
         fmt::format("calibrate {} first", kernels)});
  }
}

void add_links(std::vector<Assumption>& list, const Scenario& scenario) {
  const Platform& platform = scenario.machine.platform();
  const double nominal = held_out_error("nominal links");
  // Only a calibration gives each pair of memories figures of its own.
  if (std::ranges::any_of(scenario.machine.groups(),
                          [](const DeviceGroup& group) { return group.count > 0 && group.memory_bytes; })) {
    list.push_back({"the speeds of the links", kLinkSpeeds,
                    platform.links.empty() ? nominal : held_out_error("measured links"), "measure the links first"});
  }
  if (!scenario.parts.empty())
    list.push_back({"the speed of the network", kNetworkSpeed, nominal, "measure the network first"});
  if (platform.disk) list.push_back({"the speed of the disk", kDiskSpeed, nominal, "measure the disk first"});
}

}  // namespace

std::vector<Assumption> list_assumptions(const Study& study, const Analysis& analysis, const Standing& standing) {
  std::vector<Assumption> all;
  std::optional<RunRequest> loaded;
  for (const std::size_t member : standing.members) {
    const RunRequest request = study.request(member * study.runs);
    if (loaded && share_scenario(*loaded, request)) continue;
    loaded = request;
    const Scenario scenario = load_scenario(request);
    // Ranks leave the cores without a task, whatever their speed.
    const bool uses_cores =
        !analysis.configurations[member].bypasses_scheduler || scenario.machine.accelerator_count() == 0;
    for (GroupId group = 0; group < scenario.machine.groups().size(); ++group) {
      if (uses_cores || scenario.machine.groups()[group].kind != DeviceKind::cpu) add_kernels(all, scenario, group);
    }
    add_links(all, scenario);
  }
  std::vector<Assumption> distinct;
  for (const Assumption& one : all) {
    if (std::ranges::count(distinct, one.deviation, &Assumption::deviation) == 0) distinct.push_back(one);
  }
  return distinct;
}

std::vector<std::string> other_runtimes(const std::string& own) {
  std::vector<std::string> names;
  for (const auto& entry : built_in_runtimes()) {
    const RuntimeSettings settings = built_in_runtime(std::string(entry.name));
    // One whose application pauses stands for that application alone.
    if (settings.name != own && !settings.program_order && !settings.application_pauses) names.push_back(settings.name);
  }
  return names;
}

}  // namespace dagcast
