#include "sim/engines/simgrid/simgrid_engine.hpp"

#include "sim/engine.hpp"
#include "sim/engines/simgrid/simgrid_flows.hpp"
#include "sim/hosting/plugins.hpp"
#include "sim/hosting/policy_lookup.hpp"
#include "sim/model/simulation.hpp"

namespace dagcast {
namespace {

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
  SimgridTimeline timeline;
  run_model(scenario, request, policies, ledger, timeline, *make_simgrid_flows(timeline));
}

EngineInfo simgrid_engine() { return {"simgrid", "dagcast's own runtime model on SimGrid; the default", check, run}; }

}  // namespace dagcast
