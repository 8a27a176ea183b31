#pragma once

#include <cmath>

#include "core/error.hpp"
#include "core/units.hpp"
#include "schedulers/eviction_policy.hpp"

namespace dagcast {

// The engines trust the ids that a policy hands them. These stand between, for policies from outside the tree.

/// `Interface` is RuntimeView or Runtime.
template <class Interface>
class CheckedView : public Interface {
 public:
  explicit CheckedView(const RuntimeView& inner) : inner_(inner) {}

  const Machine& machine() const final { return inner_.machine(); }
  const TaskGraph& graph() const final { return inner_.graph(); }
  double now_s() const final { return inner_.now_s(); }
  std::uint64_t seed() const final { return inner_.seed(); }
  std::size_t task_count() const final { return inner_.task_count(); }
  std::size_t data_count() const final { return inner_.data_count(); }
  std::string task_name(TaskId task) const final { return inner_.task_name(known_task(task)); }

  std::vector<TaskId> predecessors(TaskId task) const final { return inner_.predecessors(known_task(task)); }
  std::vector<TaskId> successors(TaskId task) const final { return inner_.successors(known_task(task)); }
  std::string_view kernel(TaskId task) const final { return inner_.kernel(known_task(task)); }
  std::optional<std::uint32_t> step(TaskId task) const final { return inner_.step(known_task(task)); }
  std::optional<std::uint32_t> microbatch(TaskId task) const final { return inner_.microbatch(known_task(task)); }
  std::optional<std::uint32_t> layer(TaskId task) const final { return inner_.layer(known_task(task)); }
  std::optional<WorkerId> ranked_worker(TaskId task) const final { return inner_.ranked_worker(known_task(task)); }

  std::span<const Access> accesses(TaskId task) const final { return inner_.accesses(known_task(task)); }
  std::int32_t priority(TaskId task) const final { return inner_.priority(known_task(task)); }
  GroupSet eligible_groups(TaskId task) const final { return inner_.eligible_groups(known_task(task)); }
  Implementation implementation_count(TaskId task, WorkerId worker) const final {
    return inner_.implementation_count(known_task(task), known_worker(worker));
  }
  double duration_s(TaskId task, WorkerId worker, Implementation implementation) const final {
    check_implementation(task, worker, implementation);
    return inner_.duration_s(task, worker, implementation);
  }
  std::uint32_t max_width(TaskId task, WorkerId worker) const final {
    return inner_.max_width(known_task(task), known_worker(worker));
  }
  double wide_duration_s(TaskId task, WorkerId worker, std::uint32_t width) const final {
    require_can_run(task, worker);
    if (const std::uint32_t most = inner_.max_width(task, worker); width < 1 || width > most)
      throw SimulationError(
          fmt::format("the width of task '{}' is from 1 to {}, not {}", task_name(task), most, width));
    return inner_.wide_duration_s(task, worker, width);
  }
  std::optional<double> energy_j(TaskId task, WorkerId worker, Implementation implementation) const final {
    check_implementation(task, worker, implementation);
    return inner_.energy_j(task, worker, implementation);
  }
  std::optional<double> merge_s(DataId data, WorkerId worker) const final {
    return inner_.merge_s(known_datum(data), known_worker(worker));
  }

  Bytes size_bytes(DataId data) const final { return inner_.size_bytes(known_datum(data)); }
  TensorKind role(DataId data) const final { return inner_.role(known_datum(data)); }
  std::vector<TaskId> next_uses(DataId data, std::size_t most) const final {
    return inner_.next_uses(known_datum(data), most);
  }
  DataId origin(DataId data) const final { return inner_.origin(known_datum(data)); }
  std::optional<DataId> private_copy(DataId data, WorkerId worker) const final {
    return inner_.private_copy(known_datum(data), known_worker(worker));
  }
  CopyStatus status(DataId data, MemoryId memory) const final {
    return inner_.status(known_datum(data), known_node(memory));
  }
  double transfer_s(DataId data, MemoryId memory) const final {
    return inner_.transfer_s(known_datum(data), known_node(memory));
  }
  void add_transfer_times(DataId data, std::span<double> totals_s) const final {
    if (const std::size_t count = machine().nodes().size(); totals_s.size() != count)
      throw SimulationError(fmt::format("there are {} totals for {} memories", totals_s.size(), count));
    inner_.add_transfer_times(known_datum(data), totals_s);
  }
  Bytes free_bytes(MemoryId memory) const final { return inner_.free_bytes(known_node(memory)); }
  Bytes queued_bytes(MemoryId source, MemoryId target) const final {
    return inner_.queued_bytes(known_node(source), known_node(target));
  }
  double bandwidth_bytes_per_s(MemoryId source, MemoryId target) const final {
    return inner_.bandwidth_bytes_per_s(known_node(source), known_node(target));
  }
  Bytes capacity_bytes(MemoryId memory) const final { return inner_.capacity_bytes(known_node(memory)); }

  TaskId known_task(TaskId task) const { return known(task, task_count(), "task"); }
  DataId known_datum(DataId data) const { return known(data, data_count(), "datum"); }
  WorkerId known_worker(WorkerId worker) const { return known(worker, machine().workers().size(), "worker"); }
  MemoryId known_node(MemoryId memory) const { return known(memory, machine().nodes().size(), "memory"); }

  void require_can_run(TaskId task, WorkerId worker) const {
    if (inner_.can_run(known_task(task), known_worker(worker))) return;
    throw SimulationError(
        fmt::format("{} cannot run task '{}'; ask can_run first", machine().workers()[worker].name, task_name(task)));
  }

 private:
  static std::uint32_t known(std::uint32_t id, std::size_t count, std::string_view kind) {
    if (id >= count) throw SimulationError(fmt::format("there is no {} {}: there are {}", kind, id, count));
    return id;
  }

  void check_implementation(TaskId task, WorkerId worker, Implementation implementation) const {
    require_can_run(task, worker);
    known(implementation, inner_.implementation_count(task, worker), "implementation");
  }

  const RuntimeView& inner_;
};

class CheckedRuntime final : public CheckedView<Runtime> {
 public:
  explicit CheckedRuntime(Runtime& runtime) : CheckedView(runtime), runtime_(runtime) {}

  std::span<const WorkerId> workers() const override { return runtime_.workers(); }
  RandomStream& random() override { return runtime_.random(); }
  void wake(WorkerId worker) override {
    runtime_.wake(known_worker(worker));
    ++wakes_;
  }
  void prefetch(TaskId task, WorkerId worker) override {
    if (kernel(task) != kCommunication) require_can_run(task, worker);
    runtime_.prefetch(task, known_worker(worker));
  }
  void plan(TaskId task, WorkerId worker, std::int64_t order) override {
    runtime_.plan(known_task(task), known_worker(worker), order);
  }
  void unplan(TaskId task) override { runtime_.unplan(known_task(task)); }
  void load(DataId data, MemoryId memory, std::int32_t priority) override {
    const MemoryNode& target = machine().nodes()[known_node(memory)];
    if (size_bytes(data) > target.capacity_bytes)
      throw SimulationError(fmt::format("datum {} has {}, which is more than all of {}", data,
                                        format_bytes(size_bytes(data)), target.name));
    runtime_.load(data, memory, priority);
  }
  void write_back(DataId data, std::int32_t priority) override { runtime_.write_back(known_datum(data), priority); }
  void drop(DataId data, MemoryId memory, std::int32_t priority) override {
    runtime_.drop(known_datum(data), known_node(memory), priority);
  }
  void protect(DataId data, MemoryId memory, bool is_protected) override {
    runtime_.protect(known_datum(data), known_node(memory), is_protected);
  }
  void call_at(double date_s) override {
    if (!std::isfinite(date_s)) throw SimulationError(fmt::format("{} is no date", date_s));
    runtime_.call_at(date_s);
  }
  void count_steps(double steps, std::optional<LockId> lock) override {
    if (std::isnan(steps) || steps < 0 || steps > kMostSteps)
      throw SimulationError(fmt::format("a count of steps is from 0 to {}, not {}", kMostSteps, steps));
    if (lock >= machine().workers().size())
      throw SimulationError(fmt::format("there is no lock {}: there is one for each of the {} workers", *lock,
                                        machine().workers().size()));
    runtime_.count_steps(steps, lock);
  }

  std::uint64_t wakes() const { return wakes_; }

 private:
  static constexpr double kMostSteps = 1e15;

  Runtime& runtime_;
  std::uint64_t wakes_ = 0;
};

class CheckedMemory final : public MemoryView {
 public:
  explicit CheckedMemory(const MemoryView& memory) : memory_(memory), view_(memory.runtime()) {}

  const RuntimeView& runtime() const override { return view_; }
  Protection protection(DataId data, MemoryId memory) const override {
    return memory_.protection(view_.known_datum(data), view_.known_node(memory));
  }
  bool is_only_copy(DataId data, MemoryId memory) const override {
    return memory_.is_only_copy(view_.known_datum(data), view_.known_node(memory));
  }
  DataId origin(DataId data) const override { return view_.origin(data); }

 private:
  const MemoryView& memory_;
  CheckedView<RuntimeView> view_;
};

}  // namespace dagcast
