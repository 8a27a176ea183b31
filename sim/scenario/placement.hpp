#pragma once

#include "core/graph/task_graph.hpp"
#include "platforms/machine.hpp"

namespace dagcast {

/// Turns a graph's ranks, nodes and tiles into the nodes of one cluster.
class Placement {
 public:
  struct Seat {
    ClusterNodeId node;
    Binding binding;  // within that node
  };

  Placement(const Machine& cluster, const TaskGraph& graph);

  /// Nothing for a task without a binding.
  std::optional<Seat> seat_of(TaskId task) const;
  /// kNoId for a datum without a home.
  ClusterNodeId owner_of(DataId data) const;

 private:
  const Annotations& notes_;
  ClusterNodeId nodes_;
  std::vector<Seat> ranks_;
  std::uint32_t tile_rows_ = 1;
  std::uint32_t tile_columns_ = 1;
  ClusterNodeId grid_rows_;
  ClusterNodeId grid_columns_ = 1;
};

}  // namespace dagcast
