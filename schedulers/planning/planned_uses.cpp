#include "schedulers/planning/planned_uses.hpp"

namespace dagcast {

PlanAwareEviction::PlanAwareEviction(const MemoryView& memory)
    : RankedEviction(memory), counts_(memory.runtime().machine().nodes().size()) {
  uses_.reserve(counts_.size());
  while (uses_.size() < counts_.size()) uses_.emplace_back(&nodes_);
}

void PlanAwareEviction::task_planned(TaskId task, NodeId node, std::int64_t order) {
  latest_order_ = std::max(latest_order_, order);
  place(task, {node, Stage::planned, order});
}

void PlanAwareEviction::task_committed(TaskId task, NodeId node) {
  const Placement old = placements_[task];
  if (old.node == node && old.stage == Stage::committed) return;
  place(task, {node, Stage::committed, old.node == node ? old.order : ++latest_order_});
}

void PlanAwareEviction::place(TaskId task, Placement placement) {
  const Placement old = std::exchange(placements_[task], placement);
  const Machine& machine = memory_.runtime().machine();
  for (const Access access : memory_.runtime().accesses(task)) {
    if (old.node != kNoId && machine.evicts(old.node)) {
      uses_[old.node].erase({access.data, old.stage, old.order, task});
      --counts_[old.node][access.data][static_cast<int>(old.stage)];
      changed(access.data, old.node);
    }
    if (placement.node != kNoId && machine.evicts(placement.node)) {
      uses_[placement.node].emplace(access.data, placement.stage, placement.order, task);
      ++counts_[placement.node][access.data][static_cast<int>(placement.stage)];
      changed(access.data, placement.node);
    }
  }
}

std::optional<std::int64_t> PlanAwareEviction::first_use(DataId data, NodeId node, Stage stage) const {
  if (use_count(data, node, stage) == 0) return std::nullopt;
  return std::get<2>(*uses_[node].lower_bound({data, stage, INT64_MIN, 0}));
}

}  // namespace dagcast
