#pragma once

#include <bit>
#include <vector>

#include "schedulers/runtime.hpp"

namespace dagcast {

/// The workers that wait to be woken: at first all, later those whose last pop gave nothing.
class Sleepers {
 public:
  explicit Sleepers(Runtime& runtime)
      : runtime_(runtime), machine_(runtime.machine()), bits_(machine_.workers().size() / kWordBits + 1) {
    for (const WorkerId worker : runtime.workers()) note_pop(worker, false);
  }

  void note_pop(WorkerId worker, bool got_task) {
    const std::uint64_t bit = std::uint64_t{1} << worker % kWordBits;
    std::uint64_t& word = bits_[worker / kWordBits];
    word = got_task ? word & ~bit : word | bit;
  }

  bool has(WorkerId worker) const { return (bits_[worker / kWordBits] >> worker % kWordBits & 1) != 0; }

  /// Wakes the lowest sleeper of these groups that has its own memory. Failing that, those in host RAM race for the
  /// task.
  void wake_one(GroupSet groups) { wake(groups, false, SIZE_MAX); }
  /// They count as sleepers until they have a task, so a later call reaches those that are still polling.
  void wake_all(GroupSet groups) { wake(groups, true, SIZE_MAX); }
  /// As `wake_all`, where any of them may take any of so many tasks. Like sleepers pop in the order of their ids, so
  /// those far beyond the tasks would find nothing, and are left asleep.
  void wake_for(std::size_t tasks, GroupSet groups) { wake(groups, true, tasks + kSpareSleepers); }

 private:
  static constexpr WorkerId kWordBits = 64;
  // For the tasks that become ready while they poll.
  static constexpr std::size_t kSpareSleepers = 512;

  void wake(GroupSet groups, bool all, std::size_t most) {
    for (WorkerId word = 0; word < bits_.size() && groups != 0; ++word) {
      for (std::uint64_t left = bits_[word]; left != 0; left &= left - 1) {
        const WorkerId worker = word * kWordBits + std::countr_zero(left);
        if (!contains(groups, machine_.workers()[worker].group)) continue;
        runtime_.wake(worker);
        if (--most == 0) return;
        if (all || machine_.workers()[worker].node == kHostNode) continue;
        note_pop(worker, true);
        return;
      }
    }
  }

  Runtime& runtime_;
  const Machine& machine_;
  std::vector<std::uint64_t> bits_;
};

}  // namespace dagcast
