#include "sim/model/tasks/unfolder.hpp"

namespace dagcast {

Unfolder::Unfolder(const Parts& parts, TaskData& task_data, CopyTable& copies)
    : TaskHandler(parts), data_(task_data), copies_(copies) {
  const Machine& machine = parts.graph.scenario().machine;
  const std::size_t takers = machine.accelerator_count() > 0 ? machine.accelerator_count() : machine.workers().size();
  few_tasks_ = machine.runtime().unfold_below.value_or(takers);
}

// Of the machine's speed at such tasks, if CPU workers run them unfolded and accelerators run them whole.
double Unfolder::host_share(TaskId task) {
  const OperationId operation = fixed_.task(task).operation;
  const auto [entry, is_new] = host_shares_.try_emplace({operation, fixed_.annotations().unfolding_of[task]});
  if (!is_new) return entry->second;
  const Scenario& scenario = parts_.graph.scenario();
  double cpu_rate = 0;
  double accelerator_rate = 0;
  for (GroupId id = 0; id < scenario.machine.groups().size(); ++id) {
    const DeviceGroup& group = scenario.machine.groups()[id];
    const bool is_cpu = group.kind == DeviceKind::cpu;
    double time_s = is_cpu ? 0 : scenario.costs.cost(operation, id).time_s;
    for (const Unfolding::Subtask& subtask : unfolding_of(task).subtasks)
      time_s += is_cpu ? scenario.costs.cost(subtask.operation, id).time_s : 0;
    if (time_s > 0) (is_cpu ? cpu_rate : accelerator_rate) += group.count / time_s;
  }
  const bool has_accelerators = scenario.machine.accelerator_count() > 0;
  return entry->second = has_accelerators && cpu_rate > 0 ? cpu_rate / (cpu_rate + accelerator_rate) : 0;
}

bool Unfolder::rule_unfolds(TaskId task) {
  const double share = host_share(task);
  if (share > 0.5) return true;
  owed_tasks_ += share;
  if (owed_tasks_ >= 1) {
    owed_tasks_ -= 1;
    return true;
  }
  return parts_.flow.tasks_in_hand() + runs_.size() < few_tasks_;
}

bool Unfolder::takes(TaskId task) {
  if (fixed_.annotations().unfolding_of[task] == kNoId) return false;
  const std::optional<bool> choice = parts_.scheduler.unfolds(task);
  if (!(choice ? *choice : rule_unfolds(task))) return false;
  runs_[task] = {};
  parts_.fetches.visit(arguments(task, false), kHostRam, fixed_.task(task).priority, [this, task] { cut(task); });
  return true;
}

std::vector<Access> Unfolder::arguments(TaskId task, bool are_results) const {
  std::vector<Access> chosen;
  for (const Access access : fixed_.accesses(task)) {
    if (are_results ? access.mode != AccessMode::read : access.needs_value())
      chosen.push_back({access.data, are_results ? AccessMode::write : AccessMode::read});
  }
  return chosen;
}

std::vector<Access> Unfolder::parts(TaskId task, bool are_results) const {
  std::vector<Access> chosen;
  DataId data = runs_.at(task).first_part;
  for (const Unfolding::Part& part : unfolding_of(task).parts) {
    const Access whole = fixed_.accesses(task)[part.argument];
    if (are_results ? whole.mode != AccessMode::read : whole.needs_value())
      chosen.push_back({data, are_results ? AccessMode::read : AccessMode::write});
    ++data;
  }
  return chosen;
}

void Unfolder::cut(TaskId task) {
  parts_.scheduler.cancelled(task);
  runs_[task].first_part = static_cast<DataId>(parts_.graph.data_count());
  for (const Unfolding::Part& part : unfolding_of(task).parts)
    parts_.graph.add_part(fixed_.accesses(task)[part.argument].data, part.size_bytes);
  copies_.cover_new_data();
  parts_.fetches.visit(parts(task, false), kHostRam, fixed_.task(task).priority,
                       [this, task] { start_subtasks(task); });
}

void Unfolder::start_subtasks(TaskId task) {
  Run& run = runs_[task];
  const std::vector<Unfolding::Subtask>& subtasks = unfolding_of(task).subtasks;
  run.first_subtask = static_cast<TaskId>(parts_.graph.task_count());
  run.unfinished = subtasks.size();
  for (std::uint32_t index = 0; index < subtasks.size(); ++index) {
    const TaskId subtask = parts_.graph.add_subtask(task, index, subtasks[index], run.first_part);
    run.unfinished_predecessors.push_back(subtasks[index].predecessors);
    if (subtasks[index].predecessors == 0) parts_.flow.hand_over(subtask);
  }
}

void Unfolder::finished(TaskId task) {
  const TaskId parent = parts_.graph.parent(task);
  if (parent == kNoId) return;
  Run& run = runs_.at(parent);
  for (const std::uint32_t next : unfolding_of(parent).subtasks[task - run.first_subtask].successors) {
    if (--run.unfinished_predecessors[next] == 0) parts_.flow.hand_over(run.first_subtask + next);
  }
  if (--run.unfinished == 0)
    parts_.fetches.visit(parts(parent, true), kHostRam, fixed_.task(parent).priority,
                         [this, parent] { gather(parent); });
}

void Unfolder::gather(TaskId task) {
  const DataId first_part = runs_.at(task).first_part;
  for (DataId part = 0; part < unfolding_of(task).parts.size(); ++part) data_.discard(first_part + part);
  parts_.fetches.visit(arguments(task, true), kHostRam, fixed_.task(task).priority, [this, task] {
    runs_.erase(task);
    conclude(task, Fate::unfolded);
  });
}

}  // namespace dagcast
