#include "sim/hosting/policy_lookup.hpp"

#include <algorithm>

#include "core/registry.hpp"
#include "platforms/files/presets.hpp"
#include "schedulers/starpu_names.hpp"
#include "sim/hosting/plugins.hpp"
#include "sim/result.hpp"

namespace dagcast {

namespace {

// All are checked, so that a slip shows at once, whichever scheduler runs. A name may be that of a plug-in.
void add_runtimes_options(Spec& spec, const RuntimeSettings& runtime) {
  for (const auto& [name, options] : runtime.scheduler_options) {
    if (const SchedulerInfo* known = find_named(schedulers(), name))
      const Options checked({name, {options.begin(), options.end()}}, known->options);
    for (const auto& option : options) {
      if (name == spec.name &&
          std::ranges::count(spec.options, option.first, &std::pair<std::string, std::string>::first) == 0)
        spec.options.emplace_back(option);
    }
  }
}

// The plan of the host has shown that the program fits, but for data that other ranks send early.
class NoEviction final : public EvictionPolicy {
 public:
  std::optional<DataId> victim(const Shortage& /*shortage*/) override { return std::nullopt; }
};

// Each rank has one ready task at a time, so a queue decides nothing.
PolicyChoice program_order_policies() {
  const SchedulerInfo& queue = require_named(schedulers(), "eager", "scheduler");
  return {[&queue](Runtime& runtime) { return queue.make(runtime, Options({}, queue.options)); },
          [](const MemoryView& /*memory*/) { return std::make_unique<NoEviction>(); }, std::string(kNoEviction),
          "default"};
}

}  // namespace

void check_need_of_scheduler(const RunRequest& request, const RuntimeSettings& runtime) {
  if (runtime.program_order && (!request.scheduler.empty() || !request.eviction.empty()))
    reject(
        "the runtime {} runs operators in program order and evicts nothing, so it takes no {}; to set it beside "
        "schedulers, use compare",
        quote(runtime.name), request.scheduler.empty() ? "--eviction" : "--scheduler");
  if (!runtime.program_order && request.scheduler.empty())
    reject("the runtime {} needs a --scheduler; see: dagcast list schedulers", quote(runtime.name));
}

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
  check_need_of_scheduler(request, machine.runtime());
  if (machine.runtime().program_order) return program_order_policies();
  Spec scheduler_spec = parse_spec(request.scheduler);
  if (take_code_option(scheduler_spec) == SchedulerCode::starpu ||
      (find_named(schedulers(), scheduler_spec.name) == nullptr && starpu::knows_scheduler(scheduler_spec.name))) {
    reject("{}: that is StarPU's own code, which runs only with --engine starpu and without code=dagcast",
           request.scheduler);
  }
  if (find_named(schedulers(), scheduler_spec.name) == nullptr &&
      find_named(built_in_runtimes(), scheduler_spec.name) != nullptr)
    reject("{} is a runtime and no scheduler; give it to --runtime, or under 'runtimes' in a study",
           quote(scheduler_spec.name));
  const SchedulerInfo& scheduler = require_named(schedulers(), scheduler_spec.name, "scheduler");
  with_place([&] { return fmt::format("runtime {}: scheduler_options", quote(machine.runtime().name)); },
             [&] { add_runtimes_options(scheduler_spec, machine.runtime()); });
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
          name,
          scheduler.name,
          {scheduler_spec.options.begin(), scheduler_spec.options.end()}};
}

std::vector<std::string> doubts_about_scheduler_names(const RuntimeSettings& runtime) {
  std::vector<std::string> doubts;
  const auto check = [&](const char* key, const auto& by_scheduler, bool has_default) {
    for (const auto& entry : by_scheduler) {
      const std::string& name = entry.first;
      if (find_named(schedulers(), name) == nullptr && !starpu::knows_scheduler(name) &&
          !(has_default && name == "default"))
        doubts.push_back(fmt::format("runtime.{}.{} has no effect: {}", key, name,
                                     unknown_name("scheduler", name, names_of(schedulers()))));
    }
  };
  check("scheduler_overheads", runtime.scheduler_overheads_s, true);
  check("contention_overheads", runtime.contention_overheads_s, true);
  check("scheduler_options", runtime.scheduler_options, false);
  return doubts;
}

}  // namespace dagcast
