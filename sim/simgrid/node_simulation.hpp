#pragma once

#include "sim/policy_choice.hpp"
#include "sim/scenario_runtime.hpp"
#include "sim/simgrid/cluster_network.hpp"
#include "sim/simgrid/task_handler.hpp"
#include "sim/simgrid/workers.hpp"

namespace dagcast {

/// One machine, alone or in a cluster. It owns the model's parts, shows them to the policies, and passes news between
/// them.
class NodeSimulation final : public ScenarioRuntime, public MemoryView {
 public:
  struct Surroundings {
    Fabric& fabric;
    ClusterNetwork* network = nullptr;
    HostId host = 0;
    std::function<void()> on_warm = {};  // hears that the node's warm-up is over
  };

  /// It begins when the clock runs.
  NodeSimulation(const Scenario& scenario, const RunRequest& request, const PolicyChoice& policies, Ledger& ledger,
                 const Surroundings& surroundings);

  /// Ends the wait after the warm-up.
  void start_clock() { clock_.call_at<&NodeSimulation::begin_counting>(0, this, 0); }

  std::size_t unfinished_tasks() const { return flow_.unfinished_tasks(); }
  /// Whether any of them is ready.
  bool has_tasks_in_hand() const { return flow_.tasks_in_hand() > 0; }
  std::string describe_stall() const;

  double now_s() const override { return clock_.now_s(); }
  Implementation implementation_count(TaskId task, WorkerId worker) const override {
    return live_graph_.implementation_count(task, worker);
  }
  CopyStatus status(DataId data, NodeId node) const override { return copies_.copy(data, node).status(); }
  double transfer_s(DataId data, NodeId node) const override { return mover_.estimate_transfer_s(data, node); }
  Bytes free_bytes(NodeId node) const override {
    return machine().nodes()[node].capacity_bytes - copies_.totals(node).used_bytes;
  }
  void wake(WorkerId worker) override { workers_.wake(worker); }
  void plan(TaskId task, WorkerId worker, std::int64_t order) override {
    eviction_->task_planned(task, node_of(worker), order);
  }
  void unplan(TaskId task) override { eviction_->task_unplanned(task); }
  void prefetch(TaskId task, WorkerId worker) override;

  const RuntimeView& runtime() const override { return *this; }
  Protection protection(DataId data, NodeId node) const override { return copies_.copy(data, node).protection(); }
  bool is_only_copy(DataId data, NodeId node) const override { return copies_.is_only_copy(data, node); }
  DataId origin(DataId data) const override { return live_graph_.origin(data); }

 private:
  void add_handlers(Ledger& ledger, const Surroundings& surroundings);
  void begin(std::uint32_t unused);
  void begin_counting(std::uint32_t unused);
  void settle();

  Ledger& ledger_;
  std::function<void()> on_warm_;
  Noise noise_;
  Clock clock_;
  WorkerThreads threads_;
  CopyTable copies_;
  Allocator allocator_;
  Memories memories_;
  DataMover mover_;
  Errands errands_;
  TaskFlow flow_;
  Workers workers_;
  std::unique_ptr<EvictionPolicy> eviction_;
  std::unique_ptr<Scheduler> scheduler_;
  std::vector<std::unique_ptr<TaskHandler>> handlers_;
};

}  // namespace dagcast
