#include "schedulers/planning/planned_memory.hpp"

#include <algorithm>

namespace dagcast {

PlannedMemory::PlannedMemory(const RuntimeView& runtime)
    : runtime_(runtime), devices_(runtime.machine().nodes().size()), remaining_uses_(runtime.graph().data_count()) {
  for (TaskId task = 0; task < runtime.graph().task_count(); ++task) {
    for (const Access access : runtime.accesses(task)) ++remaining_uses_[access.data];
  }
}

Bytes PlannedMemory::overflow_bytes(TaskId task, NodeId node) const {
  if (node == kHostNode) return 0;
  Bytes bytes = devices_[node].used_bytes;
  for (const Access access : runtime_.accesses(task))
    bytes += holds(access.data, node) ? 0 : runtime_.size_bytes(access.data);
  return bytes - std::min(bytes, runtime_.machine().nodes()[node].capacity_bytes);
}

void PlannedMemory::drop(DataId data, Device& device) const {
  const auto position = device.positions.extract(data);
  if (position.empty()) return;
  device.by_age.erase(position.mapped());
  device.used_bytes -= runtime_.size_bytes(data);
}

void PlannedMemory::run(TaskId task, NodeId node) {
  Device& own = devices_[node];
  for (const Access access : runtime_.accesses(task)) {
    const bool dies = --remaining_uses_[access.data] == 0 && runtime_.graph().datum(access.data).temporary;
    for (Device& device : devices_) {
      if (dies || access.mode != AccessMode::read || &device == &own) drop(access.data, device);
    }
    if (dies || node == kHostNode) continue;
    own.positions[access.data] = own.by_age.insert(own.by_age.end(), access.data);
    own.used_bytes += runtime_.size_bytes(access.data);
  }
  while (own.used_bytes > runtime_.machine().nodes()[node].capacity_bytes) drop(own.by_age.front(), own);
}

}  // namespace dagcast
