#include "sim/model/tasks/pruner.hpp"

namespace dagcast {

bool Pruner::takes(TaskId task) {
  if (!fixed_.annotations().prunings[task]) return false;
  bool has_input = false;
  for (const Access access : fixed_.accesses(task)) {
    if (!access.needs_value() || !fixed_.datum(access.data).temporary) continue;
    if (!is_hopeless_[access.data]) return false;
    has_input = true;
  }
  if (!has_input) return false;
  parts_.agenda.defer([this, task] {
    parts_.scheduler.cancelled(task);
    conclude(task, Fate::skipped);
  });
  return true;
}

void Pruner::finished(TaskId task) {
  if (parts_.graph.is_added(task)) return;
  const std::optional<Pruning>& pruning = fixed_.annotations().prunings[task];
  const bool was_skipped = parts_.ledger.fates()[task] == Fate::skipped;
  if (pruning && !was_skipped) best_score_ = std::max(best_score_, pruning->score);
  for (const Access access : fixed_.accesses(task)) {
    if (access.mode != AccessMode::read)
      is_hopeless_[access.data] = was_skipped || (pruning && pruning->bound <= best_score_);
  }
}

}  // namespace dagcast
