#pragma once

#include <unordered_set>

#include "sim/model/tasks/task_handler.hpp"
#include "sim/model/transfers/node_messages.hpp"

namespace dagcast {

/// Carries out one machine's communication tasks. One of the graph's own brings its data to its rank's memory, and is
/// over. One that sends to another node holds its datum, in host RAM or where a card can reach it, until the last byte
/// has left; its counterpart there is over once the datum has arrived and has a buffer.
class CommunicationTasks final : public TaskHandler {
 public:
  /// `network` is null on a single machine.
  CommunicationTasks(const Parts& parts, NodeMessages* network, const CopyTable& copies);

  bool takes(TaskId task) override;

 private:
  void visit(TaskId task);
  Machine::Seat source_of(DataId data) const;
  void receive_when_both_are_there(TaskId task);

  const ClusterLinks& links_;
  NodeMessages* network_;
  const CopyTable& copies_;
  std::unordered_set<TaskId> half_there_;  // receives that are submitted, or whose datum has arrived, but not both
};

}  // namespace dagcast
