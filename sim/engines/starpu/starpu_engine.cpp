// The starpu engine, as the calling process sees it. The run itself is in the helper program: StarPU's SimGrid mode
// takes over main.

#include "core/error.hpp"
#include "sim/engine.hpp"
#include "sim/engines/starpu/machine_setup.hpp"
#include "sim/hosting/child.hpp"
#include "sim/hosting/messages.hpp"

namespace dagcast {
namespace {

constexpr const char* kHelper = "dagcast-starpu";

void check(const Scenario& scenario, const RunRequest& request) {
  require_one_plain_machine(scenario, request);
  if (!Child::has_helper(kHelper)) {
    reject("the starpu engine is not built: run scripts/build, without DAGCAST_STARPU=OFF");
  }
  starpu::choose_scheduler(request, scenario.machine);
  with_place([&] { return request.platform + " on the starpu engine"; }, [&] { starpu::describe_machine(scenario); });
  starpu::check_graph_size(scenario.graph, request);
}

RunResult run(const Scenario& /*scenario*/, const RunRequest& request) {
  return decode_outcome(Child::spawn_helper(kHelper, encode_request(request)).reply());
}

}  // namespace

EngineInfo starpu_engine() { return {"starpu", "the real StarPU 1.4 in SimGrid mode; far slower", check, run}; }

}  // namespace dagcast
