#pragma once

#include "schedulers/eviction_policy.hpp"
#include "schedulers/scheduler.hpp"

namespace dagcast {

// The same policy, but whatever it throws becomes a message that names it, and the ids that it uses are checked.

SchedulerInfo guarded(SchedulerInfo scheduler);
EvictionInfo guarded(EvictionInfo eviction);

/// In a handler, for an exception of any type.
std::string describe_current_exception();

}  // namespace dagcast
