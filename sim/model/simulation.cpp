#include "sim/model/simulation.hpp"

#include <deque>

#include "sim/model/node_simulation.hpp"

namespace dagcast {
namespace {

void run_cluster(const Scenario& scenario, const RunRequest& request, const PolicyChoice& policies, Ledger& ledger,
                 Timeline& timeline, Flows& flows) {
  NodeMessages network(scenario, flows, ledger);
  Collectives collectives(scenario, Noise(request.noise, request.seed), flows, &network, ledger);
  std::deque<Trace> traces;
  std::deque<Ledger> ledgers;
  std::deque<NodeSimulation> nodes;
  std::size_t warm_nodes = 0;
  const auto on_warm = [&] {
    if (++warm_nodes < nodes.size()) return;
    collectives.join_ranks();
    ledger.start_clock(nodes.front().now_s());
    for (NodeSimulation& node : nodes) node.start_clock();
  };
  for (const Scenario& part : scenario.parts) {
    ledgers.emplace_back(part, ledger.trace() == nullptr ? nullptr : &traces.emplace_back());
    nodes.emplace_back(part, request, policies, ledgers.back(),
                       NodeSimulation::Surroundings{timeline, flows, collectives, &network, on_warm});
  }
  flows.seal();
  timeline.run();
  // A node that has a ready task is the cause; the others wait for it.
  for (const bool is_cause : {true, false}) {
    for (ClusterNodeId node = 0; node < nodes.size(); ++node) {
      if (nodes[node].unfinished_tasks() > 0 && nodes[node].has_tasks_in_hand() == is_cause)
        throw SimulationError(fmt::format("node {}: {}", scenario.parts[node].links.node,
                                          nodes[node].describe_stall(collectives.describe_stall())));
    }
  }
  for (const Ledger& part : ledgers) ledger.absorb(part);
  ledger.close(collectives.join_ranks());
}

}  // namespace

void run_model(const Scenario& scenario, const RunRequest& request, const PolicyChoice& policies, Ledger& ledger,
               Timeline& timeline, Flows& flows) {
  if (!scenario.parts.empty()) {
    run_cluster(scenario, request, policies, ledger, timeline, flows);
    return;
  }
  Collectives collectives(scenario, Noise(request.noise, request.seed), flows, nullptr, ledger);
  NodeSimulation node(scenario, request, policies, ledger,
                      {.timeline = timeline, .flows = flows, .collectives = collectives, .on_warm = [&] {
                         collectives.join_ranks();
                         node.start_clock();
                       }});
  flows.seal();
  timeline.run();
  if (node.unfinished_tasks() > 0) throw SimulationError(node.describe_stall(collectives.describe_stall()));
  ledger.close(collectives.join_ranks());
}

}  // namespace dagcast
