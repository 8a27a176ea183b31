#pragma once

#include <unordered_map>

#include "sim/model/tasks/task_handler.hpp"

namespace dagcast {

/// Runs a finer graph in place of a ready task. The task's data come to host RAM and are cut into parts there; the
/// written parts come back when the last subtask has ended, and only then is the task over.
///
/// Unless the scheduler says otherwise, a task unfolds when few are ready or running, since it is then likely to hold
/// up the rest; when the CPU workers together are quicker at its subtasks than the accelerators are at the whole; and
/// otherwise as often as it takes to give the CPU workers their share of the work, by speed.
class Unfolder final : public TaskHandler {
 public:
  Unfolder(const Parts& parts, TaskData& task_data, CopyTable& copies);

  bool takes(TaskId task) override;
  void finished(TaskId task) override;

 private:
  struct Run {
    TaskId first_subtask = kNoId;
    DataId first_part = kNoId;
    std::vector<std::uint32_t> unfinished_predecessors = {};
    std::size_t unfinished = 0;
  };

  const Unfolding& unfolding_of(TaskId task) const {
    return fixed_.annotations().unfoldings[fixed_.annotations().unfolding_of[task]];
  }
  double host_share(TaskId task);
  bool rule_unfolds(TaskId task);
  std::vector<Access> arguments(TaskId task, bool are_results) const;
  std::vector<Access> parts(TaskId task, bool are_results) const;
  void cut(TaskId task);
  void start_subtasks(TaskId task);
  void gather(TaskId task);

  TaskData& data_;
  CopyTable& copies_;
  std::size_t few_tasks_;
  std::unordered_map<TaskId, Run> runs_;
  std::map<std::pair<OperationId, std::uint32_t>, double> host_shares_;  // by operation and unfolding
  double owed_tasks_ = 0;                                                // to the CPU workers
};

}  // namespace dagcast
