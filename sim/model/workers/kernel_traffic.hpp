#pragma once

#include <functional>

#include "sim/model/flows.hpp"
#include "sim/model/live_graph.hpp"

namespace dagcast {

/// The memory traffic of kernels whose group `shares_bandwidth`. Each socket has a bus to its own part of host RAM, and
/// a datum lives with the socket that first touched it. A kernel's bytes flow from its data's sockets, in proportion to
/// the data's sizes and no faster than would give it its time alone. It ends with the last of those flows.
class KernelTraffic {
 public:
  KernelTraffic(const LiveGraph& graph, Flows& flows, Clock& clock, std::function<void(WorkerId)> on_end);

  /// False if the kernel contends for nothing, and `on_end` will not be called for it.
  bool run(WorkerId worker, TaskId task, std::span<const Access> accesses, double start_s, double duration_s) {
    return !cores_.empty() && start(worker, task, accesses, start_s, duration_s);
  }

 private:
  struct Group {
    std::vector<Flows::Endpoint> sockets;
    double alone_bytes_per_s = 0;
    IdTable<std::uint32_t> home_sockets{0, kNoId};  // by datum
  };
  struct Core {
    Flows::Endpoint endpoint = kNoId;
    Flows::Wire wire = kNoId;
    std::vector<Bytes> bytes_by_socket;
    double duration_s = 0;
    int flows = 0;
  };

  void add_group(GroupId id);
  bool start(WorkerId worker, TaskId task, std::span<const Access> accesses, double start_s, double duration_s);
  void flow(WorkerId worker);

  const LiveGraph& graph_;
  const Machine& machine_;
  Flows& flows_;
  Clock& clock_;
  std::function<void(WorkerId)> on_end_;
  std::vector<Group> groups_;
  std::vector<Core> cores_;  // by worker; none if no group shares
};

}  // namespace dagcast
