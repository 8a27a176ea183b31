#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/graph/task_graph.hpp"
#include "platforms/machine.hpp"

namespace dagcast {

/// What the host threads of a program do. They issue operators and allocate tensors in program order, ahead of the
/// devices, so none of it depends on the schedule.
struct HostPlan {
  struct Turn {
    bool waits_for_device = false;  // before it issues the task
    double issue_s = 0;
    double repeated_s = 0;  // afterwards, for the tasks that this one stands for
  };

  IdTable<Turn> turns;                           // by task
  IdTable<std::optional<Bytes>> reserved_bytes;  // by memory: the most that its caching allocator holds
  /// By datum, for those that are not temporary: where it starts, or kNoId if its first task makes it.
  IdTable<MemoryId> homes{0, kHostRam};
};

/// The host's time for one call, without its allocations. A library is called only on a device.
double issue_time_s(const Platform& platform, const Operation& operation, bool is_on_device);

/// Empty unless the runtime has `program_order` and the machine is one node. Raises SimulationError, with what the
/// program needs, if it does not fit.
HostPlan plan_host(const Machine& machine, const TaskGraph& graph, std::vector<std::string>& warnings);

}  // namespace dagcast
