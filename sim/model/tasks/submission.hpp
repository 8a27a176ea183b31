#pragma once

#include <functional>
#include <vector>

#include "sim/model/clock.hpp"
#include "sim/model/live_graph.hpp"
#include "sim/results/ledger.hpp"

namespace dagcast {

/// The application's thread. It submits the tasks in order, while the workers run. At a barrier it waits for all that
/// it has submitted, and then does that barrier's own task.
class Submission {
 public:
  /// `predecessors` counts those of each task that are unfinished. `on_ready` gets a task once it has none and is
  /// submitted.
  Submission(const LiveGraph& graph, const std::vector<std::uint32_t>& predecessors, IdTable<std::uint32_t> uses,
             Clock& clock, Ledger& ledger, std::function<void(TaskId)> on_ready);

  /// Submits the warm-up, or all the tasks if there is none.
  void start() { submit_until_barrier(); }
  void end_warmup() { phase_start_ = std::exchange(phase_end_, fixed_.task_count()); }
  void submit_counted_tasks();
  /// The first task after the warm-up, or after the counted tasks, whichever are the next to run.
  TaskId phase_end() const { return phase_end_; }
  /// How long those tasks take to submit.
  double span_s() const;

  /// The task's last predecessor has ended.
  void release(TaskId task) {
    if (task >= submitted_tasks_) return;
    if (fixed_.annotations().ranks_keep_order) date_in_order(task);
    if (dates_s_[task] > clock_.now_s()) {
      clock_.call_at<&Submission::hand_on>(dates_s_[task], this, task);
    } else {
      hand_on(task);
    }
  }
  /// One of the graph's own tasks has ended.
  void count_finished_task() {
    if (++finished_tasks_ == submitted_tasks_ && submitted_tasks_ < phase_end_) submit_until_barrier();
  }

 private:
  void date_submissions(IdTable<std::uint32_t> later_uses);
  void date_in_order(TaskId task);
  void submit_until_barrier();
  void submit_roots(std::uint32_t first);
  void hand_on(TaskId task) { on_ready_(task); }

  const LiveGraph& graph_;
  const TaskGraph& fixed_;
  const std::vector<std::uint32_t>& unfinished_predecessors_;
  Clock& clock_;
  Ledger& ledger_;
  std::function<void(TaskId)> on_ready_;
  std::vector<double> dates_s_;
  std::vector<TaskId> roots_;   // since the latest barrier: the tasks that waited only to be submitted
  TaskId submitted_tasks_ = 0;  // those up to the next barrier
  TaskId finished_tasks_ = 0;
  std::size_t next_barrier_ = 0;
  double lost_s_ = 0;         // at barriers
  IdTable<double> waited_s_;  // by rank: for its device, since the latest barrier
  TaskId phase_start_ = 0;
  TaskId phase_end_;
};

}  // namespace dagcast
