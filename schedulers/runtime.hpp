#pragma once

#include <optional>
#include <span>

#include "core/graph/task_graph.hpp"
#include "core/random.hpp"
#include "platforms/machine.hpp"

namespace dagcast {

/// One datum's state in one memory.
struct CopyStatus {
  bool valid = false;      // the current value is there
  bool allocated = false;  // it has a buffer there, perhaps with a stale value
  bool loading = false;    // a transfer to it has started
  bool requested = false;  // a transfer to it is queued or has started

  bool operator==(const CopyStatus&) const = default;
};

/// What any policy may ask of the engine that hosts it.
///
/// Tasks and data may appear during a run, with ids above those of `graph()`: ask here, not there, about any id that
/// the engine hands over, and keep state in an IdTable. Times and energies are means; a policy never sees the noise.
class RuntimeView {
 public:
  virtual ~RuntimeView() = default;

  virtual const Machine& machine() const = 0;
  /// The tasks known from the start, for policies that plan ahead. On a cluster they include messages, which are
  /// cancelled before the first push, as are tasks with an accelerator's rank.
  virtual const TaskGraph& graph() const = 0;
  virtual double now_s() const = 0;
  /// From the run's seed, for a generator of the policy's own. Each node of a cluster has another.
  virtual std::uint64_t seed() const { return 0; }
  /// So far, with those that the run has added.
  virtual std::size_t task_count() const { return graph().task_count(); }
  virtual std::size_t data_count() const { return graph().data_count(); }
  virtual std::string task_name(TaskId task) const { return graph().task_name(task); }

  virtual std::span<const Access> accesses(TaskId task) const = 0;
  virtual std::int32_t priority(TaskId task) const = 0;
  /// The groups that have a cost for the task and room for its data.
  virtual GroupSet eligible_groups(TaskId task) const = 0;
  virtual Implementation implementation_count(TaskId /*task*/, WorkerId /*worker*/) const { return 1; }
  /// This and the next are for a worker that can run the task.
  virtual double duration_s(TaskId task, WorkerId worker, Implementation implementation) const = 0;
  /// What the task adds to the worker's idle draw; nothing if its power is unknown.
  virtual std::optional<double> energy_j(TaskId task, WorkerId worker, Implementation implementation) const = 0;

  virtual Bytes size_bytes(DataId data) const = 0;
  virtual CopyStatus status(DataId data, NodeId node) const = 0;
  /// From the nearest valid copy, ignoring queues. 0 if the datum is there or is already requested there.
  virtual double transfer_s(DataId data, NodeId node) const = 0;
  /// Close to kUnlimitedBytes where the memory has no limit.
  virtual Bytes free_bytes(NodeId node) const = 0;

  NodeId node_of(WorkerId worker) const { return machine().workers().at(worker).node; }
  GroupId group_of(WorkerId worker) const { return machine().workers().at(worker).group; }
  bool can_run(TaskId task, WorkerId worker) const { return contains(eligible_groups(task), group_of(worker)); }
};

/// What a scheduler may also do. None of these calls back into the scheduler before it returns.
class Runtime : public RuntimeView {
 public:
  /// The workers that this scheduler feeds, in ascending order. They need not be all of the machine's.
  virtual std::span<const WorkerId> workers() const = 0;
  /// Seeded by the run.
  virtual RandomStream& random() = 0;

  /// Makes the worker pop again. A worker whose pop gave nothing sleeps until then, or until its task ends.
  virtual void wake(WorkerId worker) = 0;
  /// Starts bringing a pushed task's data to the worker, and protects them from other prefetches until it is popped.
  virtual void prefetch(TaskId task, WorkerId worker) = 0;
  /// Tells the eviction policy where the task is to run; a smaller `order` runs sooner. May be repeated.
  virtual void plan(TaskId task, WorkerId worker, std::int64_t order) = 0;
  virtual void unplan(TaskId task) = 0;
};

}  // namespace dagcast
