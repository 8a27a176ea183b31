#pragma once

#include <unordered_set>

#include "sim/simgrid/cluster_network.hpp"
#include "sim/simgrid/task_handler.hpp"

namespace dagcast {

/// Carries out one machine's communication tasks. One of the graph's own brings its data to its rank's memory, and is
/// over. One that sends to another node holds its datum in host RAM until the last byte has left; its counterpart there
/// is over once the datum has arrived and has a buffer.
class Courier final : public TaskHandler {
 public:
  /// `network` is null on a single machine.
  Courier(const Parts& parts, ClusterNetwork* network, HostId host);

  bool takes(TaskId task) override;

 private:
  void visit(TaskId task);
  void receive_when_both_are_there(TaskId task);

  const ClusterLinks& links_;
  ClusterNetwork* network_;
  HostId host_;
  std::unordered_set<TaskId> half_there_;  // receives that are submitted, or whose datum has arrived, but not both
};

}  // namespace dagcast
