#pragma once

#include <deque>
#include <functional>

#include "sim/model/transfers/task_data.hpp"

namespace dagcast {

/// The runtime's own uses of data, which take no worker. Nothing here calls back before it returns.
class WorkerlessFetches {
 public:
  using Id = Client;

  WorkerlessFetches(const Machine& machine, TaskData& task_data, Agenda& agenda)
      : first_id_(static_cast<Id>(machine.workers().size())), data_(task_data), agenda_(agenda) {}

  /// Brings the data to the memory as a task's fetch would, and keeps them there until `release`.
  void acquire(std::span<const Access> accesses, MemoryId memory, std::int32_t priority, std::function<void(Id)> then);
  void release(Id id);
  /// Lets go of them at once.
  void visit(std::span<const Access> accesses, MemoryId memory, std::int32_t priority, std::function<void()> then);

  bool owns(Client client) const { return client >= first_id_; }
  /// Its data may have arrived.
  void resume(Id id);

 private:
  struct Fetch {
    std::vector<Access> accesses;
    MemoryId memory = kHostRam;
    std::function<void(Id)> then;  // empty once it has its data
  };

  Id first_id_;
  TaskData& data_;
  Agenda& agenda_;
  std::deque<Fetch> fetches_;  // a deque, because a claim holds spans into it
  std::vector<Id> free_ids_;
};

}  // namespace dagcast
