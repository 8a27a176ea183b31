#pragma once

#include <string>

#include "core/io/scratch_folder.hpp"
#include "sim/engines/starpu/bridge/adapter.hpp"
#include "sim/engines/starpu/scheduler_choice.hpp"

namespace dagcast::starpu {

/// Leaves StarPU these variables, the scheduler's, and none of the user's.
void set_environment(Variables variables, const ScratchFolder& folder, const SchedulerChoice& scheduler,
                     std::uint64_t seed);

/// Calls starpu_init, and checks that it started what was asked for.
void start_starpu(const SchedulerChoice& scheduler, Adapter& adapter);

}  // namespace dagcast::starpu
