#pragma once

#include <ostream>

#include "core/graph/task_graph.hpp"
#include "workloads/files/spelling.hpp"

namespace dagcast {

/// Spells a graph as a file that reads back to the same results.
class GraphSpeller {
 public:
  GraphSpeller(const TaskGraph& graph, Syntax syntax);

  /// All that comes before the tasks, ending with their key.
  void write_head(std::ostream& out) const;
  /// On one line.
  std::string task_entry(TaskId task) const;

 private:
  std::string datum_entry(DataId data, bool needs_position) const;
  void add_accesses(LineMap& entry, TaskId task) const;

  const TaskGraph& graph_;
  Syntax syntax_;
  std::vector<std::string> task_names_;  // spelt
  std::vector<std::string> data_names_;
  std::vector<std::pair<TaskId, TaskId>> dependencies_;  // by the task that waits
  std::vector<std::pair<TaskId, DataId>> hints_;         // by the task that they follow
  std::vector<bool> is_merged_;                          // by datum
};

/// In JSON the outermost object is left open, for its seal.
void write_task_graph(std::ostream& out, const TaskGraph& graph, Syntax syntax);

}  // namespace dagcast
