// The native engine, as the calling process sees it. The run itself is in a helper program, which alone links the
// native StarPU and the kernels' libraries.

#include "core/error.hpp"
#include "core/text.hpp"
#include "sim/engine.hpp"
#include "sim/engines/starpu/scheduler_choice.hpp"
#include "sim/hosting/child.hpp"
#include "sim/hosting/messages.hpp"

namespace dagcast {
namespace {

constexpr const char* kHelper = "dagcast-native";

void check(const Scenario& scenario, const RunRequest& request) {
  require_one_plain_machine(scenario, request);
  if (!Child::has_helper(kHelper))
    reject("the native engine is not built: run scripts/build, without DAGCAST_STARPU=OFF");
  for (const DeviceGroup& group : scenario.machine.groups()) {
    if (group.count == 0) continue;
    if (group.kind != DeviceKind::cpu || group.memory_bytes) {
      reject("{}: the native engine runs on CPU workers in host RAM only; add --set devices.{}.count=0",
             request.platform, group.name);
    }
    if (group.speedup != 1)
      reject("{}: devices.{}.speedup: the native engine cannot change this machine's speed", request.platform,
             group.name);
  }
  if (!Noise(request.noise, 0).is_off() && lower_case(request.noise) != "measured") {
    reject("--noise {}: a real run has only the machine's own noise", request.noise);
  }
  starpu::choose_scheduler(request, scenario.machine);
  starpu::check_graph_size(scenario.graph, request);
}

RunResult run(const Scenario& /*scenario*/, const RunRequest& request) {
  return decode_outcome(Child::spawn_helper(kHelper, encode_request(request)).reply());
}

}  // namespace

EngineInfo native_engine() {
  return {"native", "a real run on this machine's cores, with StarPU and real kernels", check, run, true};
}

}  // namespace dagcast
