#pragma once

#include <deque>

#include "sim/scenario/noise.hpp"
#include "sim/traces/trace.hpp"

namespace dagcast {

/// The scenario's tasks and data, together with those that a run adds: private copies and the tasks that merge them,
/// and the parts and subtasks of unfolded tasks.
class LiveGraph {
 public:
  LiveGraph(const Scenario& scenario, Trace* trace) : scenario_(scenario), graph_(scenario.graph), trace_(trace) {
    for (const Operation& operation : graph_.operations()) communicates_.push_back(operation.is_communication());
  }

  const Scenario& scenario() const { return scenario_; }
  std::size_t task_count() const { return task_count_; }
  std::size_t data_count() const { return fixed_data_ + added_data_.size(); }
  bool is_added(TaskId task) const { return task >= fixed_tasks_; }
  bool is_merge(TaskId task) const { return is_added(task) && added(task).source.merged != kNoId; }
  bool is_communication(TaskId task) const { return communicates_[operation(task)]; }
  bool has_finished(TaskId task) const { return finished_[task] != 0; }
  void mark_finished(TaskId task) { finished_[task] = 1; }
  /// kNoId unless it is a subtask.
  TaskId parent(TaskId task) const { return is_added(task) ? added(task).source.parent : kNoId; }

  std::span<const Access> accesses(TaskId task) const {
    return is_added(task) ? std::span<const Access>(added(task).accesses) : graph_.accesses(task);
  }
  OperationId operation(TaskId task) const {
    return is_added(task) ? added(task).operation : graph_.task(task).operation;
  }
  std::int32_t priority(TaskId task) const {
    return is_added(task) ? added(task).priority : graph_.task(task).priority;
  }
  GroupSet eligible_groups(TaskId task) const {
    return is_added(task) ? added(task).eligible : scenario_.costs.eligible_groups(task);
  }
  Implementation implementation_count(TaskId task, WorkerId worker) const {
    if (!scenario_.costs.has_alternatives()) return 1;
    return scenario_.costs.implementation_count(operation(task), scenario_.machine.workers()[worker].group);
  }
  const Cost& cost(TaskId task, WorkerId worker, Implementation implementation = 0) const {
    return scenario_.costs.cost(operation(task), scenario_.machine.workers()[worker].group, implementation);
  }

  std::uint32_t usual_width(TaskId task, WorkerId worker) const {
    if (!scenario_.costs.has_widths()) return 1;
    return scenario_.costs.usual_width(operation(task), scenario_.machine.workers()[worker].group);
  }
  /// See RuntimeView::max_width.
  std::uint32_t max_width(TaskId task, WorkerId worker) const {
    const Operation& own = graph_.operations()[operation(task)];
    return own.width ? 1 : most_workers(scenario_.machine.group_of(worker), own);
  }
  TeamTime team_time(TaskId task, WorkerId worker, std::uint32_t width, Implementation implementation) const {
    return scenario_.team_time(operation(task), scenario_.machine.workers()[worker].group, width, implementation);
  }

  /// See RuntimeView::energy_j.
  std::optional<double> added_energy_j(OperationId operation, GroupId group, Implementation implementation = 0) const {
    const Cost& own = scenario_.costs.cost(operation, group, implementation);
    const std::optional<double> idle_w = scenario_.machine.groups()[group].idle_power_w;
    return own.power_w && idle_w ? std::optional((*own.power_w - *idle_w) * own.time_s) : std::nullopt;
  }

  double sampled_duration_s(TaskId task, WorkerId worker, const Noise& noise, Implementation implementation = 0) const {
    return noise.duration_s(cost(task, worker, implementation),
                            is_added(task) ? added(task).noise_key : scenario_.whole_task(task),
                            scenario_.links.first_group + scenario_.machine.workers()[worker].group);
  }

  DataId origin(DataId data) const { return data < fixed_data_ ? data : added_data_[data - fixed_data_].origin; }
  Bytes size_bytes(DataId data) const {
    return data < fixed_data_ ? graph_.datum(data).size_bytes : added_data_[data - fixed_data_].size_bytes;
  }
  bool is_temporary(DataId data) const { return data >= fixed_data_ || graph_.datum(data).temporary; }
  bool is_scratch(DataId data) const { return data < fixed_data_ && graph_.datum(data).is_scratch; }
  Stride stride(DataId data) const { return data < fixed_data_ ? graph_.datum(data).stride : Stride{}; }
  std::string task_name(TaskId task) const {
    return is_added(task) ? added(task).source.name(graph_) : graph_.task_name(task);
  }
  std::string data_name(DataId data) const { return graph_.data_name(origin(data)); }

  DataId add_private_copy(DataId data) {
    return add_datum({Trace::AddedDatum::Kind::private_copy, data, size_bytes(data)});
  }
  DataId add_part(DataId data, Bytes bytes) { return add_datum({Trace::AddedDatum::Kind::part, data, bytes}); }

  /// The `index`th task of a merge gate.
  TaskId add_merge(VertexId gate, std::uint32_t index, std::int32_t priority, const std::array<Access, 2>& accesses) {
    const DataId data = graph_.gate(gate).data;
    return add_task({{data, kNoId, index},
                     graph_.datum(data).merge,
                     priority,
                     Noise::key_within(gate, index),
                     {accesses.begin(), accesses.end()}});
  }

  TaskId add_subtask(TaskId task, std::uint32_t index, const Unfolding::Subtask& subtask, DataId first_part) {
    std::vector<Access> accesses = subtask.accesses;
    for (Access& access : accesses) access.data += first_part;
    return add_task({{kNoId, task, index},
                     subtask.operation,
                     priority(task),
                     Noise::key_within(scenario_.whole_task(task), index),
                     std::move(accesses)});
  }

 private:
  struct Added {
    Trace::AddedTask source;
    OperationId operation;
    std::int32_t priority;
    std::uint64_t noise_key;
    std::vector<Access> accesses;
    GroupSet eligible = 0;
  };

  const Added& added(TaskId task) const { return added_tasks_[task - fixed_tasks_]; }

  DataId add_datum(const Trace::AddedDatum& datum) {
    added_data_.push_back(datum);
    if (trace_ != nullptr) trace_->added_data.push_back(datum);
    return static_cast<DataId>(data_count() - 1);
  }

  TaskId add_task(Added task) {
    Bytes footprint_bytes = 0;
    for (const Access access : task.accesses) footprint_bytes += size_bytes(access.data);
    task.eligible = scenario_.costs.eligible_groups(task.operation, footprint_bytes);
    if (trace_ != nullptr) trace_->added_tasks.push_back(task.source);
    added_tasks_.push_back(std::move(task));
    return static_cast<TaskId>(task_count_++);
  }

  const Scenario& scenario_;
  const TaskGraph& graph_;
  Trace* trace_;
  // Nearly every call asks for one of these.
  TaskId fixed_tasks_ = static_cast<TaskId>(graph_.task_count());
  DataId fixed_data_ = static_cast<DataId>(graph_.data_count());
  std::size_t task_count_ = fixed_tasks_;
  std::vector<bool> communicates_;  // by operation
  IdTable<std::uint8_t> finished_{fixed_tasks_};
  std::deque<Added> added_tasks_;
  std::vector<Trace::AddedDatum> added_data_;
};

}  // namespace dagcast
