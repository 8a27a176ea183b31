#pragma once

#include <functional>
#include <vector>

#include "core/ids.hpp"

namespace dagcast {

/// What room buffers really take, and what it costs to get them and to give them back. This class is the ideal
/// allocator, which costs nothing and wastes nothing; a runtime's own overrides what differs.
class Allocator {
 public:
  explicit Allocator(std::size_t memories) : pending_frees_(memories) {}
  virtual ~Allocator() = default;

  /// As things are, with nothing freed. The caller has checked the data's own bytes against the capacity.
  virtual bool fits(MemoryId /*memory*/, Bytes /*bytes*/) const { return true; }
  /// Frees buffers that are kept for reuse, until they come to this much or none is left. Returns their size.
  virtual Bytes free_spares(MemoryId /*memory*/, Bytes /*bytes*/) { return 0; }
  /// Gives up all the room that it holds for no datum. The last resort of a task that must run.
  virtual void shrink(MemoryId /*memory*/) {}

  /// The `payer`'s thread does the work.
  virtual void allocate(DataId /*data*/, MemoryId /*memory*/, Bytes /*bytes*/, WorkerId /*payer*/) {}
  virtual void release(DataId /*data*/, MemoryId /*memory*/, Bytes /*bytes*/, bool /*keeps_spare*/) {}

  /// Whether a free is not over yet, which stops the device's worker.
  bool has_pending_free(MemoryId memory) const { return pending_frees_[memory] > 0; }
  /// Carries out the next of those, unless one is under way, and then calls `on_end`.
  virtual void start_pending_free(MemoryId /*memory*/, const std::function<void()>& /*on_end*/) {}

 protected:
  void count_pending_free(MemoryId memory, int change) { pending_frees_[memory] += change; }

 private:
  std::vector<int> pending_frees_;
};

}  // namespace dagcast
