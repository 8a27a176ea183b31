#include "sim/simgrid/errands.hpp"

namespace dagcast {

void Errands::acquire(std::span<const Access> accesses, NodeId node, std::int32_t priority,
                      std::function<void(Id)> then) {
  if (free_ids_.empty()) {
    free_ids_.push_back(static_cast<Id>(first_id_ + errands_.size()));
    errands_.emplace_back();
  }
  const Id id = free_ids_.back();
  free_ids_.pop_back();
  Errand& errand = errands_[id - first_id_];
  errand.accesses.assign(accesses.begin(), accesses.end());
  errand.node = node;
  errand.then = std::move(then);
  mover_.fetch({errand.accesses, priority, id}, node);
  mover_.clients_to_resume().push_back(id);
}

void Errands::release(Id id) {
  const Errand& errand = errands_[id - first_id_];
  mover_.release(errand.accesses, errand.node);
  free_ids_.push_back(id);
}

void Errands::visit(std::span<const Access> accesses, NodeId node, std::int32_t priority, std::function<void()> then) {
  acquire(accesses, node, priority, [this, then = std::move(then)](Id id) {
    release(id);
    then();
  });
}

void Errands::resume(Id id) {
  Errand& errand = errands_[id - first_id_];
  if (errand.then && mover_.try_acquire(errand.accesses, id, errand.node)) std::exchange(errand.then, nullptr)(id);
}

}  // namespace dagcast
