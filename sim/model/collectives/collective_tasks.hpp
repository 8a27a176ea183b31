#pragma once

#include <deque>
#include <unordered_map>

#include "sim/model/collectives/collectives.hpp"
#include "sim/model/tasks/task_handler.hpp"
#include "sim/model/workers/workers.hpp"

namespace dagcast {

/// One machine's calls of collectives. Each holds its data from when it is issued until the collective ends.
class CollectiveTasks final : public TaskHandler, public Collectives::Caller {
 public:
  CollectiveTasks(const Parts& parts, Collectives& collectives, const MemoryLinks& links, Workers& workers);

  bool takes(TaskId task) override;
  void collective_began(TaskId task) override;
  void collective_ended(TaskId task) override;

 private:
  struct Call {
    std::vector<WorkerlessFetches::Id> held;
    std::size_t memories = 0;
    double start_s = 0;
  };

  void count_for_worker(TaskId task, int change);

  const Scenario& scenario_;
  Collectives& collectives_;
  Workers& workers_;
  std::unordered_map<TaskId, Call> calls_;
};

}  // namespace dagcast
