#include "sim/scenario/scenario.hpp"

#include <algorithm>
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "sim/scenario/adaptation.hpp"
#include "sim/scenario/partition.hpp"
#include "sim/scenario/placement.hpp"
#include "sim/scenario/program_order.hpp"

namespace dagcast {
namespace {

void check_bindings(Scenario& scenario) {
  const TaskGraph& graph = scenario.graph;
  const Machine& machine = scenario.machine;
  if (graph.annotations().bindings.empty()) return;
  std::size_t ranks = 0;
  for (TaskId task = 0; task < graph.task_count(); ++task) {
    const Binding binding = graph.annotations().bindings[task];
    if (binding.kind == Binding::Kind::rank) ranks = std::max<std::size_t>(ranks, binding.index + 1);
    const WorkerId worker = scenario.bound_worker(task);
    if (worker != kNoId && !contains(scenario.costs.eligible_groups(task), machine.workers()[worker].group)) {
      reject("task {} has the rank of {}, which has no cost for it or no room for its data",
             quote(graph.task_name(task)), machine.workers()[worker].name);
    }
  }
  if (ranks > rank_count(machine)) {
    scenario.warnings.push_back(fmt::format("the workload has {} ranks and the platform {}, so some share a device",
                                            ranks, rank_count(machine)));
  }
}

Machine adapted_machine(Platform platform, TaskGraph& graph) {
  adapt(platform, graph);
  return Machine::whole(std::move(platform));
}

}  // namespace

Scenario::Scenario(Platform platform, TaskGraph task_graph)
    : machine(adapted_machine(std::move(platform), task_graph)),
      graph(keep_program_order(std::move(task_graph), machine)),
      warnings(machine.platform().warnings),
      host(plan_host(machine, graph, warnings)),
      costs(machine, graph, warnings) {
  warnings.insert(warnings.end(), graph.warnings().begin(), graph.warnings().end());
  if (graph.recording() && machine.platform().name != kRecordedMachine) {
    warnings.push_back(fmt::format("the tasks keep their recorded times: {} lends them its workers, not its speed",
                                   quote(machine.platform().name)));
  }
  check_bindings(*this);
  if (!machine.members().empty()) {
    partition(*this);
    return;
  }
  for (DataId data = 0; data < graph.data_count(); ++data) {
    if (!graph.datum(data).temporary) initial_bytes += graph.datum(data).size_bytes;
  }
  if (!machine.platform().disk && initial_bytes > machine.platform().host_memory_bytes) {
    reject("the data that start in host RAM take {}, but the platform's memory is {}", format_bytes(initial_bytes),
           format_bytes(machine.platform().host_memory_bytes));
  }
}

}  // namespace dagcast
