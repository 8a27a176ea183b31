#pragma once

#include <deque>
#include <functional>

#include "sim/simgrid/data_mover.hpp"

namespace dagcast {

/// The runtime's own uses of data, which take no worker. Nothing here calls back before it returns.
class Errands {
 public:
  using Id = DataMover::Client;

  Errands(const Machine& machine, DataMover& mover)
      : first_id_(static_cast<Id>(machine.workers().size())), mover_(mover) {}

  /// Brings the data to the memory as a task's fetch would, and keeps them there until `release`.
  void acquire(std::span<const Access> accesses, NodeId node, std::int32_t priority, std::function<void(Id)> then);
  void release(Id id);
  /// Lets go of them at once.
  void visit(std::span<const Access> accesses, NodeId node, std::int32_t priority, std::function<void()> then);
  void defer(std::function<void()> action) { deferred_.push_back(std::move(action)); }

  bool owns(DataMover::Client client) const { return client >= first_id_; }
  /// Its data may have arrived.
  void resume(Id id);
  /// Returns whether there were any.
  bool run_deferred() {
    if (deferred_.empty()) return false;
    for (const std::function<void()>& action : std::exchange(deferred_, {})) action();
    return true;
  }

 private:
  struct Errand {
    std::vector<Access> accesses;
    NodeId node = kHostNode;
    std::function<void(Id)> then;  // empty once it has its data
  };

  Id first_id_;
  DataMover& mover_;
  std::deque<Errand> errands_;  // a deque, because the mover holds spans into it
  std::vector<Id> free_ids_;
  std::vector<std::function<void()>> deferred_;
};

}  // namespace dagcast
