#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "core/ids.hpp"

namespace dagcast {

/// Who waits for data: a worker, or a workerless fetch, whose ids follow the workers'.
using Client = std::uint32_t;

/// What one part of the model leaves for another to do at the same instant. Parts post here in place of calling back,
/// so no part, and no policy, is entered while it is still at work.
class Agenda {
 public:
  void task_is_ready(TaskId task) { ready_tasks_.push_back(task); }
  /// Its data may have arrived, or its memory may have stopped blocking it.
  void resume(Client client) { clients_.push_back(client); }
  void defer(std::function<void()> action) { actions_.push_back(std::move(action)); }
  void copy_changed(DataId data, MemoryId memory) { changed_copies_.push_back({data, memory}); }
  void revoke_plans(DataId data, MemoryId memory) { evicted_copies_.push_back({data, memory}); }

  /// A worker that has ended a task calls this itself, since it pays for the successors.
  template <class Push>
  void hand_out_ready_tasks(Push push) {
    drain(ready_tasks_, push);
  }

  /// Carries out all that is posted, and all that this posts in turn. The order decides ties: transfers start before
  /// their clients try again, and the scheduler hears last, when the copies are as they will stay.
  template <class Node>
  void settle(Node& node) {
    for (bool is_active = true; is_active;) {
      if (!ready_tasks_.empty()) node.push_ready_tasks();
      is_active = node.start_transfers();
      is_active |= drain(clients_, [&](Client client) { node.resume(client); });
      is_active |= run_actions();
      is_active |= drain(changed_copies_, [&](Place copy) { node.tell_of_change(copy.data, copy.memory); });
      is_active |= drain(evicted_copies_, [&](Place copy) { node.tell_of_eviction(copy.data, copy.memory); });
    }
  }

 private:
  struct Place {
    DataId data;
    MemoryId memory;
  };

  // Handling an item may add more.
  template <class Item, class Handler>
  static bool drain(std::vector<Item>& items, Handler handle) {
    if (items.empty()) return false;
    for (std::size_t i = 0; i < items.size(); ++i) handle(Item(items[i]));  // NOLINT(modernize-loop-convert)
    items.clear();
    return true;
  }

  bool run_actions() {
    if (actions_.empty()) return false;
    for (const std::function<void()>& action : std::exchange(actions_, {})) action();
    return true;
  }

  std::vector<TaskId> ready_tasks_;
  std::vector<Client> clients_;
  std::vector<std::function<void()>> actions_;
  std::vector<Place> changed_copies_;
  std::vector<Place> evicted_copies_;
};

}  // namespace dagcast
