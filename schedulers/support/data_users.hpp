#pragma once

#include "core/ids.hpp"

namespace dagcast {

/// For each datum, the tasks of some set that use it, oldest first. Adding and removing take constant time per use.
class DataUsers {
 public:
  void add(TaskId task, DataId data) {
    Ends& ends = ends_[data];
    const std::uint32_t slot = uses_.add({task, data, ends.last, kNoId, first_use_[task]});
    (ends.last == kNoId ? ends.first : uses_[ends.last].next) = slot;
    ends.last = slot;
    first_use_[task] = slot;
  }

  void remove(TaskId task) {
    for (std::uint32_t& slot = first_use_[task]; slot != kNoId; slot = uses_[slot].next_of_task) {
      const Use& use = uses_[slot];
      (use.previous == kNoId ? ends_[use.data].first : uses_[use.previous].next) = use.next;
      (use.next == kNoId ? ends_[use.data].last : uses_[use.next].previous) = use.previous;
      uses_.remove(slot);
    }
  }

  /// `visit` must not add or remove.
  template <class Visitor>
  void for_each(DataId data, Visitor visit) const {
    for (std::uint32_t slot = ends_[data].first; slot != kNoId; slot = uses_[slot].next) visit(uses_[slot].task);
  }
  template <class Visitor>
  void for_each_newest_first(DataId data, Visitor visit) const {
    for (std::uint32_t slot = ends_[data].last; slot != kNoId; slot = uses_[slot].previous) visit(uses_[slot].task);
  }
  bool has_any(DataId data) const { return ends_[data].first != kNoId; }

 private:
  struct Use {
    TaskId task;
    DataId data;
    std::uint32_t previous;
    std::uint32_t next;
    std::uint32_t next_of_task;
  };
  struct Ends {
    std::uint32_t first = kNoId;
    std::uint32_t last = kNoId;
  };

  SlotPool<Use> uses_;
  IdTable<Ends> ends_{0, Ends{kNoId, kNoId}};
  IdTable<std::uint32_t> first_use_{0, kNoId};
};

}  // namespace dagcast
