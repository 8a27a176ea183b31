// locality: the ready tasks wait in one queue. Of the first `window` that a worker can run, it takes the one that
// lacks the fewest bytes in its memory; a tie goes to the higher priority, then to the older.

#include <list>

#include "schedulers/plugin.hpp"

namespace {

using namespace dagcast;

class Locality final : public Scheduler {
 public:
  Locality(Runtime& runtime, const Options& options) : runtime_(runtime), window_(options.integer("window", 1, 9999)) {}

  void push(TaskId task, std::optional<WorkerId> /*releaser*/) override {
    ready_.push_back(task);
    for (const WorkerId worker : runtime_.workers()) runtime_.wake(worker);
  }

  std::optional<Assignment> pop(WorkerId worker) override {
    auto best = ready_.end();
    std::int64_t seen = 0;
    for (auto task = ready_.begin(); task != ready_.end() && seen < window_; ++task) {
      if (!runtime_.can_run(*task, worker)) continue;
      if (seen++ == 0 || cost(*task, worker) < cost(*best, worker)) best = task;
    }
    if (best == ready_.end()) return std::nullopt;
    const Assignment assignment{*best};
    ready_.erase(best);
    return assignment;
  }

 private:
  std::pair<Bytes, std::int32_t> cost(TaskId task, WorkerId worker) const {
    Bytes missing_bytes = 0;
    for (const Access access : runtime_.accesses(task)) {
      if (!runtime_.status(access.data, runtime_.node_of(worker)).valid)
        missing_bytes += runtime_.size_bytes(access.data);
    }
    return {missing_bytes, -runtime_.priority(task)};
  }

  Runtime& runtime_;
  std::int64_t window_;
  std::list<TaskId> ready_;
};

}  // namespace

DAGCAST_PLUGIN(plugin) {
  plugin.add_scheduler<Locality>("locality", "the task with the fewest bytes to load",
                                 {{"window", "20", "how many ready tasks a worker looks at"}});
}
