#include "sim/engines/starpu/scheduler_choice.hpp"

#include <algorithm>

#include "core/registry.hpp"
#include "schedulers/support/deque_model.hpp"
#include "sim/hosting/plugins.hpp"
#include "sim/hosting/policy_lookup.hpp"

namespace dagcast::starpu {
namespace {

bool has_fitness_weights(const std::string& name) {
  return name.find("dmda") != std::string::npos || name.find("heft") != std::string::npos;
}

SchedulerChoice choose_own_policy(const Spec& spec, const Machine& machine) {
  std::vector<OptionInfo> declared = has_fitness_weights(spec.name) ? deque_model_options() : std::vector<OptionInfo>();
  if (spec.name.ends_with("-prefetching")) declared.push_back({"prefetch"});
  const SchedulerInfo* ours = find_named(schedulers(), spec.name);
  for (const auto& option : spec.options) {
    if (ours == nullptr || find_named(ours->options, option.first) == nullptr ||
        find_named(declared, option.first) != nullptr)
      continue;
    reject("StarPU's own {} has no option {}; add code=dagcast to run ours inside StarPU", spec.name,
           quote(option.first));
  }
  const Options options(spec, declared);
  SchedulerChoice choice{spec.name};
  choice.options = {spec.options.begin(), spec.options.end()};
  if (options.given("prefetch")) {
    choice.variables["STARPU_NTASKS_THRESHOLD"] = std::to_string(options.integer("prefetch", 1, INT32_MAX));
  }
  if (!has_fitness_weights(spec.name)) return choice;
  choice.variables["STARPU_SCHED_ALPHA"] = fmt::format("{}", options.non_negative("alpha"));
  choice.variables["STARPU_SCHED_BETA"] = fmt::format("{}", options.non_negative("beta"));
  choice.variables["STARPU_SCHED_GAMMA"] = fmt::format("{}", options.non_negative("gamma"));
  choice.needs_energy_model = options.non_negative("gamma") > 0;
  if (!choice.needs_energy_model) return choice;
  choice.variables["STARPU_IDLE_POWER"] = fmt::format("{}", machine.idle_power_w());
  for (const DeviceGroup& group : machine.groups()) {
    if (group.count > 0 && (!group.idle_power_w || !group.busy_power_w)) {
      reject("gamma needs power figures, which group {} lacks", quote(group.name));
    }
  }
  return choice;
}

}  // namespace

SchedulerChoice choose_scheduler(const RunRequest& request, const Machine& machine) {
  if (!request.eviction.empty() && request.eviction != "starpu") {
    reject("--eviction {}: StarPU 1.4 has no hook for eviction, so the {} engine has only its own rule, 'starpu'",
           request.eviction, request.engine);
  }
  load_plugins(request.plugins);
  Spec spec = parse_spec(request.scheduler);
  const SchedulerCode code = take_code_option(spec);
  if (code != SchedulerCode::dagcast && knows_scheduler(spec.name)) return choose_own_policy(spec, machine);
  if (code == SchedulerCode::starpu) throw InputError(unknown_name("StarPU scheduler", spec.name, scheduler_names()));
  if (code == SchedulerCode::unspecified && find_named(schedulers(), spec.name) == nullptr) {
    std::vector<std::string> known = names_of(schedulers());
    known.insert(known.end(), scheduler_names().begin(), scheduler_names().end());
    throw InputError(unknown_name("scheduler", spec.name, known));
  }
  const PolicyChoice ours = choose_policies(request, machine);
  const std::string origin = scheduler_origin(request.scheduler);
  if (origin == "python") reject("{}: a scheduler in Python runs on the simgrid engine only", request.scheduler);
  return {.origin = origin, .options = ours.scheduler_options};
}

// StarPU takes about 12 kB for each datum, and holds every submitted task.
void check_graph_size(const TaskGraph& graph, const RunRequest& request) {
  constexpr std::size_t kMostData = 500'000;
  constexpr std::size_t kMostTasks = 2'000'000;
  if (graph.data_count() > kMostData || graph.task_count() > kMostTasks) {
    reject("{}: the {} engine's limits are {} tasks and {} data", request.workload, request.engine, kMostTasks,
           kMostData);
  }
}

}  // namespace dagcast::starpu
