#pragma once

#include <deque>

#include "sim/engines/starpu/bridge/replay.hpp"
#include "sim/model/workers/crowding.hpp"

namespace dagcast::starpu {

/// Replays a task graph in StarPU's SimGrid mode, and reports what StarPU does with it. One per process.
class SimulatedReplay final : public Replay {
 public:
  SimulatedReplay(LiveGraph& graph, const Noise& noise, Ledger& ledger, bool has_energy_model);

  void run();

  // StarPU's calls into SimGrid, which main.cpp takes over.
  void execute();
  void transfer(const std::string& source_host, const std::string& target_host, double bytes,
                const std::function<void()>& send);

  /// Whether a kernel, a transfer or the submission has moved since the last call, or is under way.
  bool take_progress() { return std::exchange(has_progressed_, false) || activities_ > 0; }
  std::string describe_stall();

 private:
  struct Launch {
    TaskId task;
    double fetch_start_s;
    double fetch_end_s;
  };

  void on_submission(TaskId /*task*/) override { has_progressed_ = true; }
  void on_estimate(starpu_task* task) override;
  void note_launch(starpu_task* task, WorkerId worker);
  void run_launched(WorkerId worker);
  static void run_merge(void** buffers, void* argument);

  const Noise& noise_;
  Crowding crowding_;
  std::unordered_map<std::string, std::uint32_t> worker_by_host_;
  std::unordered_map<std::string, NodeId> node_by_host_;
  IdTable<char> is_launched_;
  std::vector<std::deque<Launch>> launched_;  // by worker
  int activities_ = 0;
  bool has_progressed_ = false;
};

}  // namespace dagcast::starpu
