#include "sim/policy_choice.hpp"

#include <algorithm>

#include "core/registry.hpp"
#include "sim/plugins/plugins.hpp"
#include "sim/starpu/scheduler_choice.hpp"

namespace dagcast {

SchedulerCode take_code_option(Spec& spec) {
  const auto option = std::ranges::find(spec.options, "code", &std::pair<std::string, std::string>::first);
  if (option == spec.options.end()) return SchedulerCode::unspecified;
  const std::string code = option->second;
  spec.options.erase(option);
  if (code != "dagcast" && code != "starpu")
    reject("{}: {}", spec.name, unknown_name("code", code, {"dagcast", "starpu"}));
  return code == "dagcast" ? SchedulerCode::dagcast : SchedulerCode::starpu;
}

PolicyChoice choose_policies(const RunRequest& request, const Machine& machine) {
  load_plugins(request.plugins);
  Spec scheduler_spec = parse_spec(request.scheduler);
  if (take_code_option(scheduler_spec) == SchedulerCode::starpu ||
      (find_named(schedulers(), scheduler_spec.name) == nullptr && starpu::knows_scheduler(scheduler_spec.name))) {
    reject("{}: that is StarPU's own code, which runs only with --engine starpu and without code=dagcast",
           request.scheduler);
  }
  const SchedulerInfo& scheduler = require_named(schedulers(), scheduler_spec.name, "scheduler");
  const std::string& platforms_own = machine.runtime().eviction;
  with_place([&] { return request.platform + ": runtime.eviction"; },
             [&] { require_named(eviction_policies(), parse_spec(platforms_own).name, "eviction policy"); });

  std::string name = request.eviction.empty() ? scheduler.usual_eviction : request.eviction;
  if (name.empty()) name = platforms_own;
  const Spec eviction_spec = parse_spec(name);
  const EvictionInfo& eviction = require_named(eviction_policies(), eviction_spec.name, "eviction policy");
  return {[make = scheduler.make, options = Options(scheduler_spec, scheduler.options)](Runtime& runtime) {
            return make(runtime, options);
          },
          [make = eviction.make, options = Options(eviction_spec, eviction.options)](const MemoryView& memory) {
            return make(memory, options);
          },
          name, scheduler.name};
}

}  // namespace dagcast
