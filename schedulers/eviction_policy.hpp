#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/options.hpp"
#include "schedulers/runtime.hpp"

namespace dagcast {

enum class Protection : std::uint8_t {
  none,
  held,    // prefetched for a task that is still queued: only a fetch may evict it
  pinned,  // in use by a task or a transfer, or protected by the scheduler
};

/// What an eviction policy may also ask.
class MemoryView {
 public:
  virtual ~MemoryView() = default;

  virtual const RuntimeView& runtime() const = 0;
  virtual Protection protection(DataId data, NodeId node) const = 0;
  /// Whether evicting the copy takes a write-back.
  virtual bool is_only_copy(DataId data, NodeId node) const = 0;
  /// For a worker's private copy in a reduction, the datum that it will be merged into; otherwise the datum itself.
  virtual DataId origin(DataId data) const = 0;
};

/// A buffer that does not fit.
struct Shortage {
  NodeId node;
  Bytes wanted_bytes;
  Bytes chosen_bytes;     // of the victims chosen for it so far
  bool is_prefetch;       // false when a popped task waits
  Bytes spare_bytes = 0;  // of the runtime's unused buffers that were freed for it first
};

/// Chooses what leaves a device's memory, and host RAM if there is a disk beneath it.
class EvictionPolicy {
 public:
  virtual ~EvictionPolicy() = default;

  /// An allocated copy that is not pinned, nor held if the shortage is a prefetch's. The engine asks until there is
  /// room. Giving nothing makes the request wait; for a fetch, that can stall the run.
  virtual std::optional<DataId> victim(const Shortage& shortage) = 0;
  /// There is room now. Whether to evict more all the same.
  virtual bool evicts_more(const Shortage& /*shortage*/) const { return false; }
  /// Whether the scheduler should reconsider the tasks that it planned around a victim.
  virtual bool revokes_plans() const { return false; }
  /// Whether it chooses by the tasks that are planned. Some runtimes let only such a policy evict for a prefetch.
  virtual bool follows_plans() const { return false; }

  /// The copy was allocated, or a task or prefetch found it valid.
  virtual void touched(DataId /*data*/, NodeId /*node*/) {}
  /// Its status, its protection or `is_only_copy` may have changed.
  virtual void changed(DataId /*data*/, NodeId /*node*/) {}
  /// If so, it reads a node's copies for itself when it is first asked for a victim there, and needs no `changed`
  /// before.
  virtual bool reads_copies_when_short() const { return false; }
  virtual void wont_use(DataId /*data*/, NodeId /*node*/) {}

  virtual void task_planned(TaskId /*task*/, NodeId /*node*/, std::int64_t /*order*/) {}
  virtual void task_unplanned(TaskId /*task*/) {}
  /// The task's data were asked for on the node, by a prefetch or a pop.
  virtual void task_committed(TaskId /*task*/, NodeId /*node*/) {}
  virtual void task_finished(TaskId /*task*/) {}
};

struct EvictionInfo {
  std::string name;
  std::string summary;
  std::vector<OptionInfo> options;
  std::function<std::unique_ptr<EvictionPolicy>(const MemoryView& memory, const Options& options)> make;
};

const std::vector<EvictionInfo>& eviction_policies();

}  // namespace dagcast
