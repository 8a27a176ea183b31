#include "sim/model/transfers/workerless_fetches.hpp"

namespace dagcast {

void WorkerlessFetches::acquire(std::span<const Access> accesses, MemoryId memory, std::int32_t priority,
                                std::function<void(Id)> then) {
  if (free_ids_.empty()) {
    free_ids_.push_back(static_cast<Id>(first_id_ + fetches_.size()));
    fetches_.emplace_back();
  }
  const Id id = free_ids_.back();
  free_ids_.pop_back();
  Fetch& fetch = fetches_[id - first_id_];
  fetch.accesses.assign(accesses.begin(), accesses.end());
  fetch.memory = memory;
  fetch.then = std::move(then);
  data_.fetch({fetch.accesses, priority, id}, memory);
  agenda_.resume(id);
}

void WorkerlessFetches::release(Id id) {
  const Fetch& fetch = fetches_[id - first_id_];
  data_.release(fetch.accesses, fetch.memory);
  free_ids_.push_back(id);
}

void WorkerlessFetches::visit(std::span<const Access> accesses, MemoryId memory, std::int32_t priority,
                              std::function<void()> then) {
  acquire(accesses, memory, priority, [this, then = std::move(then)](Id id) {
    release(id);
    then();
  });
}

void WorkerlessFetches::resume(Id id) {
  Fetch& fetch = fetches_[id - first_id_];
  if (fetch.then && data_.try_acquire(fetch.accesses, id, fetch.memory)) std::exchange(fetch.then, nullptr)(id);
}

}  // namespace dagcast
