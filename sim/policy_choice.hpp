#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "schedulers/eviction_policy.hpp"
#include "schedulers/scheduler.hpp"
#include "sim/request.hpp"

namespace dagcast {

/// The policies that a request names, with their options checked by name.
struct PolicyChoice {
  std::function<std::unique_ptr<Scheduler>(Runtime&)> make_scheduler;
  std::function<std::unique_ptr<EvictionPolicy>(const MemoryView&)> make_eviction;
  std::string eviction;  // as given, or the usual partner
  std::string scheduler_name;
  std::map<std::string, std::string> scheduler_options = {};  // those given, and those that the runtime chose
};

/// Whose implementation a scheduler's option `code` asks for.
enum class SchedulerCode { unspecified, dagcast, starpu };

/// Removes that option, which every scheduler takes, from the spec.
SchedulerCode take_code_option(Spec& spec);

/// Ours, whatever the engine.
PolicyChoice choose_policies(const RunRequest& request, const Machine& machine);

}  // namespace dagcast
