#pragma once

#include <functional>
#include <map>
#include <memory>

#include "schedulers/eviction_policy.hpp"
#include "schedulers/scheduler.hpp"

namespace dagcast {

/// The policies that a request names, with their options checked by name.
struct PolicyChoice {
  std::function<std::unique_ptr<Scheduler>(Runtime&)> make_scheduler;
  std::function<std::unique_ptr<EvictionPolicy>(const MemoryView&)> make_eviction;
  std::string eviction;  // as given, or the usual partner
  std::string scheduler_name;
  std::map<std::string, std::string> scheduler_options = {};  // those given, and those that the runtime chose
};

}  // namespace dagcast
