#pragma once

#include <list>
#include <unordered_map>

#include "schedulers/runtime.hpp"

namespace dagcast {

/// What each device would hold as a plan goes on, if the least recently used datum left first.
class PlannedMemory {
 public:
  explicit PlannedMemory(const RuntimeView& runtime);

  bool holds(DataId data, NodeId node) const { return devices_[node].positions.contains(data); }
  /// What would have to leave for the task to run there.
  Bytes overflow_bytes(TaskId task, NodeId node) const;
  void run(TaskId task, NodeId node);

 private:
  struct Device {
    std::list<DataId> by_age;
    std::unordered_map<DataId, std::list<DataId>::iterator> positions;
    Bytes used_bytes = 0;
  };

  void drop(DataId data, Device& device) const;

  const RuntimeView& runtime_;
  std::vector<Device> devices_;  // by node
  std::vector<std::uint32_t> remaining_uses_;
};

}  // namespace dagcast
