#pragma once

#include "schedulers/eviction_policy.hpp"
#include "schedulers/scheduler.hpp"

namespace dagcast {

const std::vector<SchedulerInfo>& built_in_schedulers();
const std::vector<EvictionInfo>& built_in_evictions();

// These lengthen `schedulers()` and `eviction_policies()`, and end the life of references into them.

void register_policy(SchedulerInfo scheduler);
void register_policy(EvictionInfo eviction);

}  // namespace dagcast
