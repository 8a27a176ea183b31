#pragma once

#include "schedulers/runtime.hpp"

namespace dagcast {

/// Keeps temporaries within a host RAM that has no disk, by admitting tasks in submission order and only while what
/// they create fits. Each temporary counts wherever it is, since a device may write it back. If the graph fits when run
/// in that order, one task at a time, there is always a task to admit. After the activation rule of Agullo, Buttari,
/// Guermouche and Lopez, "Implementing multifrontal sparse solvers for multicore architectures with sequential task
/// flow runtime systems", 2016.
class MemoryBooking {
 public:
  /// `workers` has the worker of each of the graph's tasks. A reduction takes a private copy on each that it uses.
  MemoryBooking(const RuntimeView& runtime, std::span<const WorkerId> workers);

  /// Whether there is always a task to admit.
  bool fits() const;
  bool is_admitted(TaskId task) const { return task >= positions_.size() || positions_[task] < admitted_; }
  /// The task has ended, or will never be pushed. Returns those that this admits.
  std::span<const TaskId> finish(TaskId task);

 private:
  /// A temporary, or a private copy.
  struct Buffer {
    Bytes bytes;
    std::uint32_t users = 0;
  };

  void list_buffers(const TaskGraph& graph, std::span<const WorkerId> workers);
  void admit();
  void release(TaskId task);

  Bytes budget_bytes_;
  std::vector<TaskId> order_;
  std::vector<std::uint32_t> positions_;  // by task; empty where memory is no concern
  std::vector<Buffer> buffers_;
  std::vector<std::vector<std::uint32_t>> uses_;  // by task: the buffers that last until it ends
  std::vector<Bytes> created_bytes_;              // by task
  std::vector<bool> is_finished_;
  Bytes booked_bytes_ = 0;
  std::size_t admitted_ = 0;
  std::size_t first_unfinished_ = 0;
};

}  // namespace dagcast
