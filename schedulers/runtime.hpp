#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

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
  /// cancelled before the first push, as are tasks with an accelerator's rank, unless the scheduler takes them.
  virtual const TaskGraph& graph() const = 0;
  virtual double now_s() const = 0;
  /// From the run's seed, for a generator of the policy's own. Each node of a cluster has another.
  virtual std::uint64_t seed() const { return 0; }
  /// So far, with those that the run has added.
  virtual std::size_t task_count() const { return graph().task_count(); }
  virtual std::size_t data_count() const { return graph().data_count(); }
  virtual std::string task_name(TaskId task) const { return graph().task_name(task); }

  /// The workload's tasks that it waits for, in submission order. A task that the run has added has none.
  virtual std::vector<TaskId> predecessors(TaskId task) const = 0;
  /// Those that wait for it, likewise.
  virtual std::vector<TaskId> successors(TaskId task) const = 0;
  /// Empty for a task that has only a time.
  virtual std::string_view kernel(TaskId task) const = 0;
  /// Steps count from 0, warm-up included. This and the next two give nothing where the workload does not say.
  virtual std::optional<std::uint32_t> step(TaskId task) const = 0;
  /// No two micro-batches of a run share a number. An update has none.
  virtual std::optional<std::uint32_t> microbatch(TaskId task) const = 0;
  /// Layers count from the network's input.
  virtual std::optional<std::uint32_t> layer(TaskId task) const = 0;
  /// The accelerator to which its rank ties it. Such a task is pushed only if the scheduler asks for that.
  virtual std::optional<WorkerId> ranked_worker(TaskId task) const = 0;

  virtual std::span<const Access> accesses(TaskId task) const = 0;
  virtual std::int32_t priority(TaskId task) const = 0;
  /// The groups that have a cost for the task and room for its data.
  virtual GroupSet eligible_groups(TaskId task) const = 0;
  virtual Implementation implementation_count(TaskId /*task*/, WorkerId /*worker*/) const { return 1; }
  /// This and the next are for a worker that can run the task.
  virtual double duration_s(TaskId task, WorkerId worker, Implementation implementation) const = 0;
  /// The most workers that may run the task together, with this one as their leader. It is 1 on an accelerator, and
  /// where the graph has set the width.
  virtual std::uint32_t max_width(TaskId /*task*/, WorkerId /*worker*/) const { return 1; }
  /// On so many workers, with their fork and join. `duration_s` is for the width that the task has by itself.
  virtual double wide_duration_s(TaskId task, WorkerId worker, std::uint32_t /*width*/) const {
    return duration_s(task, worker, 0);
  }
  /// What the task adds to the worker's idle draw; nothing if its power is unknown.
  virtual std::optional<double> energy_j(TaskId task, WorkerId worker, Implementation implementation) const = 0;

  /// To merge two private copies of a reduction's datum; nothing if the worker cannot.
  virtual std::optional<double> merge_s(DataId data, WorkerId worker) const = 0;

  virtual Bytes size_bytes(DataId data) const = 0;
  virtual TensorKind role(DataId data) const = 0;
  /// The first few of the workload's tasks that access it and have not ended, in submission order.
  virtual std::vector<TaskId> next_uses(DataId data, std::size_t most) const = 0;
  /// For a worker's private copy in a reduction, or a part of an unfolded task's datum, that datum; otherwise itself.
  virtual DataId origin(DataId data) const = 0;
  /// The copy that the worker is adding to in a reduction, from the pop of its first such task until the merging
  /// begins.
  virtual std::optional<DataId> private_copy(DataId data, WorkerId worker) const = 0;
  virtual CopyStatus status(DataId data, NodeId node) const = 0;
  /// From the nearest valid copy, ignoring queues. 0 if the datum is there or is already requested there.
  virtual double transfer_s(DataId data, NodeId node) const = 0;
  /// Adds `transfer_s` for each node to that node's total, at less cost than asking for each. Every node has a total.
  virtual void add_transfer_times(DataId data, std::span<double> totals_s) const {
    for (NodeId node = 0; node < totals_s.size(); ++node) totals_s[node] += transfer_s(data, node);
  }
  /// Close to kUnlimitedBytes where the memory has no limit.
  virtual Bytes free_bytes(NodeId node) const = 0;
  /// What is queued or under way from one memory straight to another. A transfer under way counts in full.
  virtual Bytes queued_bytes(NodeId source, NodeId target) const = 0;
  /// What a lone transfer gets there; 0 where no link joins the two.
  virtual double bandwidth_bytes_per_s(NodeId source, NodeId target) const = 0;
  /// kUnlimitedBytes where the memory has no limit.
  virtual Bytes capacity_bytes(NodeId node) const = 0;

  NodeId node_of(WorkerId worker) const { return machine().workers().at(worker).node; }
  GroupId group_of(WorkerId worker) const { return machine().workers().at(worker).group; }
  bool can_run(TaskId task, WorkerId worker) const { return contains(eligible_groups(task), group_of(worker)); }
};

using LockId = std::uint32_t;
/// For a scheduler that has only one.
inline constexpr LockId kOnlyLock = 0;

/// What a scheduler may also do. None of these calls back into the scheduler before it returns.
class Runtime : public RuntimeView {
 public:
  /// The workers that this scheduler feeds, in ascending order. They need not be all of the machine's.
  virtual std::span<const WorkerId> workers() const = 0;
  /// Seeded by the run.
  virtual RandomStream& random() = 0;

  /// Makes the worker pop again. A worker whose pop gave nothing sleeps until then, or until its task ends.
  virtual void wake(WorkerId worker) = 0;
  /// Starts bringing a task's data to the worker, and keeps them from other prefetches until it is popped. If the task
  /// is not ready yet, these are only the inputs that no earlier task has still to write.
  virtual void prefetch(TaskId task, WorkerId worker) = 0;
  /// Tells the eviction policy where the task is to run; a smaller `order` runs sooner. May be repeated.
  virtual void plan(TaskId task, WorkerId worker, std::int64_t order) = 0;
  virtual void unplan(TaskId task) = 0;

  // These transfers queue among the prefetches, where a larger priority goes first.

  /// Starts copying the datum into the memory, which may evict as a prefetch does. It does nothing if the datum has no
  /// value, or is being written.
  virtual void load(DataId data, NodeId node, std::int32_t priority) = 0;
  /// Likewise into host RAM. The device keeps its copy, which can then leave at no cost.
  virtual void write_back(DataId data, std::int32_t priority) = 0;
  /// Frees the copy as soon as no task or transfer uses it. If it is the only one, it is written back first. It stays
  /// if it is asked for again meanwhile, or if its memory has none beneath it. This ends its protection.
  virtual void drop(DataId data, NodeId node, std::int32_t priority) = 0;
  /// While it is protected, no eviction takes the copy, even if a task then never finds room.
  virtual void protect(DataId data, NodeId node, bool is_protected) = 0;
  /// Has the scheduler's `alarm` called at that date, or at once if it has passed. Not after the last task.
  virtual void call_at(double date_s) = 0;

  /// States work of the present call, or of the constructor, as the modelled algorithm would do it. A step looks at one
  /// task, worker or copy of a datum, and takes the runtime's `decision_overhead`. Calls that name the same lock take
  /// turns. Locks count from 0 and are no more than the workers, so each worker's queue can have its own.
  virtual void count_steps(double /*steps*/, std::optional<LockId> /*lock*/) {}
  /// Whether steps take any time here, and so are worth counting.
  bool prices_steps() const { return machine().runtime().decision_overhead_s > 0; }
};

}  // namespace dagcast
