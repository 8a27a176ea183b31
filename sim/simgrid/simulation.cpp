#include "sim/simgrid/simulation.hpp"

#include <deque>

#include "sim/engine.hpp"
#include "sim/plugins/plugins.hpp"
#include "sim/simgrid/node_simulation.hpp"

namespace dagcast {
namespace {

void run_cluster(const Scenario& scenario, const RunRequest& request, const PolicyChoice& policies, Ledger& ledger) {
  Fabric fabric;
  ClusterNetwork network(scenario, fabric, ledger);
  std::deque<Trace> traces;
  std::deque<Ledger> ledgers;
  std::deque<NodeSimulation> nodes;
  std::size_t warm_nodes = 0;
  const auto on_warm = [&] {
    if (++warm_nodes < nodes.size()) return;
    ledger.start_clock(nodes.front().now_s());
    for (NodeSimulation& node : nodes) node.start_clock();
  };
  for (const Scenario& part : scenario.parts) {
    ledgers.emplace_back(part, ledger.trace() == nullptr ? nullptr : &traces.emplace_back());
    nodes.emplace_back(part, request, policies, ledgers.back(),
                       NodeSimulation::Surroundings{fabric, &network, static_cast<HostId>(nodes.size()), on_warm});
  }
  fabric.seal();
  Clock::run();
  // A node that has a ready task is the cause; the others wait for it.
  for (const bool is_cause : {true, false}) {
    for (HostId host = 0; host < nodes.size(); ++host) {
      if (nodes[host].unfinished_tasks() > 0 && nodes[host].has_tasks_in_hand() == is_cause)
        throw SimulationError(fmt::format("node {}: {}", host, nodes[host].describe_stall()));
    }
  }
  for (HostId host = 0; host < nodes.size(); ++host) ledger.absorb(ledgers[host], host);
}

void check(const Scenario& scenario, const RunRequest& request) { choose_policies(request, scenario.machine); }

RunResult run(const Scenario& scenario, const RunRequest& request) {
  const PolicyChoice policies = choose_policies(request, scenario.machine);
  RunResult result =
      record_run(scenario, request, [&](Ledger& ledger) { run_on_simgrid(scenario, request, policies, ledger); });
  result.eviction = policies.eviction;
  result.scheduler_options = policies.scheduler_options;
  result.scheduler_code = scheduler_origin(request.scheduler);
  return result;
}

}  // namespace

void run_on_simgrid(const Scenario& scenario, const RunRequest& request, const PolicyChoice& policies, Ledger& ledger) {
  if (!scenario.parts.empty()) {
    run_cluster(scenario, request, policies, ledger);
    return;
  }
  Fabric fabric;
  NodeSimulation node(scenario, request, policies, ledger, {.fabric = fabric, .on_warm = [&] { node.start_clock(); }});
  fabric.seal();
  Clock::run();
  if (node.unfinished_tasks() > 0) throw SimulationError(node.describe_stall());
}

EngineInfo simgrid_engine() { return {"simgrid", "dagcast's own runtime model on SimGrid; the default", check, run}; }

}  // namespace dagcast
