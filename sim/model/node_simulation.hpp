#pragma once

#include "sim/model/policy_choice.hpp"
#include "sim/model/scenario_runtime.hpp"
#include "sim/model/tasks/task_handler.hpp"
#include "sim/model/transfers/node_messages.hpp"
#include "sim/model/workers/workers.hpp"
#include "sim/request.hpp"

namespace dagcast {

/// One machine, alone or in a cluster. It owns the model's parts, shows them to the policies, and passes news between
/// them.
class NodeSimulation final : public ScenarioRuntime, public MemoryView {
 public:
  struct Surroundings {
    Timeline& timeline;
    Flows& flows;
    Collectives& collectives;
    NodeMessages* network = nullptr;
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
  /// `collective` is a line on one that waits for a rank, or empty.
  std::string describe_stall(const std::string& collective) const;

  double now_s() const override { return clock_.now_s(); }
  Implementation implementation_count(TaskId task, WorkerId worker) const override {
    return live_graph_.implementation_count(task, worker);
  }
  std::uint32_t max_width(TaskId task, WorkerId worker) const override { return live_graph_.max_width(task, worker); }
  CopyStatus status(DataId data, MemoryId memory) const override { return copies_.copy(data, memory).status(); }
  double transfer_s(DataId data, MemoryId memory) const override {
    return coherence_.estimate_transfer_s(data, memory);
  }
  void add_transfer_times(DataId data, std::span<double> totals_s) const override {
    coherence_.add_transfer_times(data, totals_s);
  }
  Bytes free_bytes(MemoryId memory) const override {
    return machine().nodes()[memory].capacity_bytes - copies_.totals(memory).used_bytes;
  }
  std::optional<DataId> private_copy(DataId data, WorkerId worker) const override {
    return unless_absent(flow_.private_copy(data, worker));
  }
  Bytes queued_bytes(MemoryId source, MemoryId target) const override {
    const RouteId route = machine().direct_route(source, target);
    return route == kNoId ? 0 : requests_.waiting_bytes(route) + links_.pending_bytes(route);
  }
  void wake(WorkerId worker) override { workers_.wake(worker); }
  void plan(TaskId task, WorkerId worker, std::int64_t order) override {
    eviction_->task_planned(task, node_of(worker), order);
  }
  void unplan(TaskId task) override { eviction_->task_unplanned(task); }
  void prefetch(TaskId task, WorkerId worker) override;
  void load(DataId data, MemoryId memory, std::int32_t priority) override { move().load(data, memory, priority); }
  void write_back(DataId data, std::int32_t priority) override { move().load(data, kHostRam, priority); }
  void drop(DataId data, MemoryId memory, std::int32_t priority) override { move().drop(data, memory, priority); }
  void protect(DataId data, MemoryId memory, bool is_protected) override { move().protect(data, memory, is_protected); }
  void call_at(double date_s) override { clock_.call_at<&NodeSimulation::ring>(date_s, this, 0); }
  void count_steps(double steps, std::optional<LockId> lock) override { workers_.count_steps(steps, lock); }

  const RuntimeView& runtime() const override { return *this; }
  Protection protection(DataId data, MemoryId memory) const override { return copies_.copy(data, memory).protection(); }
  bool is_only_copy(DataId data, MemoryId memory) const override { return copies_.is_only_copy(data, memory); }
  DataId origin(DataId data) const override { return ScenarioRuntime::origin(data); }

 private:
  void add_handlers(Ledger& ledger, const Surroundings& surroundings);
  void begin(std::uint32_t unused);
  void begin_counting(std::uint32_t unused);
  TaskData& move() {
    ledger_.count_move();
    return data_;
  }
  void ring(std::uint32_t /*unused*/) {
    if (unfinished_tasks() > 0) scheduler_->alarm();
  }

  friend class Agenda;
  void push_ready_tasks() { workers_.push_ready_tasks(std::nullopt); }
  bool start_transfers() { return driver_.start_requests(); }
  void resume(Client client) { fetches_.owns(client) ? fetches_.resume(client) : workers_.resume(client); }
  void tell_of_change(DataId data, MemoryId memory) { scheduler_->copy_changed(data, memory); }
  void tell_of_eviction(DataId data, MemoryId memory) { scheduler_->revoke_plans(data, memory); }

  Ledger& ledger_;
  std::function<void()> on_warm_;
  Noise noise_;
  Agenda agenda_;
  Clock clock_;
  WorkerThreads threads_;
  std::unique_ptr<DriverHabits> habits_;
  MemoryLinks links_;
  CopyTable copies_;
  std::unique_ptr<Allocator> allocator_;
  Memories memories_;
  Coherence coherence_;
  MemorySystem memory_system_;
  RequestQueues queues_;
  Requests requests_;
  Driver driver_;
  TaskData data_;
  WorkerlessFetches fetches_;
  TaskFlow flow_;
  Workers workers_;
  std::unique_ptr<EvictionPolicy> eviction_;
  std::unique_ptr<Scheduler> scheduler_;
  std::vector<std::unique_ptr<TaskHandler>> handlers_;
};

}  // namespace dagcast
