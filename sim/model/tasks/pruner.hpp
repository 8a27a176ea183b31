#pragma once

#include "sim/model/tasks/task_handler.hpp"

namespace dagcast {

/// Skips the tasks of a search that can no longer beat its best score. See Pruning.
class Pruner final : public TaskHandler {
 public:
  explicit Pruner(const Parts& parts) : TaskHandler(parts), is_hopeless_(fixed_.data_count()) {}

  bool takes(TaskId task) override;
  void finished(TaskId task) override;

 private:
  std::vector<bool> is_hopeless_;  // by datum
  double best_score_ = -std::numeric_limits<double>::infinity();
};

}  // namespace dagcast
