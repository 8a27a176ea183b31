#pragma once

#include <memory>

#include "sim/model/memory/allocator.hpp"
#include "sim/model/memory/driver_habits.hpp"
#include "sim/model/transfers/memory_links.hpp"
#include "sim/model/workers/worker_threads.hpp"

namespace dagcast {

// Each gives StarPU's own, as far as the runtime's settings ask for it, or else the ideal one.

std::unique_ptr<Allocator> choose_allocator(const Machine& machine, WorkerThreads& threads, MemoryLinks& links,
                                            Clock& clock);
std::unique_ptr<DriverHabits> choose_driver_habits(const RuntimeSettings& settings);

}  // namespace dagcast
