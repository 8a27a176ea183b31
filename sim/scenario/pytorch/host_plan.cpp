#include "sim/scenario/pytorch/host_plan.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "sim/scenario/pytorch/block_pool.hpp"

namespace dagcast {
namespace {

/// One memory, as the program fills and empties it.
struct Occupancy {
  BlockPool pool;
  std::unordered_map<DataId, std::optional<BlockPool::Address>> blocks = {};
  std::array<Bytes, kTensorKindNames.size()> bytes_by_kind{};
  std::array<Bytes, kTensorKindNames.size()> at_peak{};
  Bytes bytes = 0;
  Bytes peak_bytes = 0;
  Bytes pooled_bytes = 0;
  Bytes pooled_peak_bytes = 0;
};

IdTable<HostPlan::Turn> take_turns(const Machine& machine, const TaskGraph& graph) {
  struct Thread {
    std::uint32_t microbatch = kNoId;  // the latest that it has begun
    bool has_received = false;
  };
  const Annotations& notes = graph.annotations();
  const RuntimeSettings& runtime = machine.runtime();
  const double host_speed = machine.platform().host_speed;
  std::vector<double> issue_times_s;
  for (const Operation& operation : graph.operations())
    issue_times_s.push_back(issue_time_s(machine.platform(), operation, machine.accelerator_count() > 0));
  IdTable<HostPlan::Turn> turns(graph.task_count());
  std::vector<double> issued_s{0};  // before each task
  std::unordered_map<std::uint32_t, Thread> threads;
  for (TaskId task = 0; task < graph.task_count(); ++task) {
    Thread& thread = threads[notes.bindings[task].index];
    const Collective& call = notes.collectives[task];
    const bool receives = call.kind == Collective::Kind::receive;
    const std::uint32_t microbatch = notes.microbatch_of[task];
    const bool begins =
        !receives && microbatch != kNoId && (thread.microbatch == kNoId || microbatch > thread.microbatch);
    if (begins) thread.microbatch = microbatch;
    HostPlan::Turn& turn = turns[task];
    turn.waits_for_device =
        (std::exchange(thread.has_received, receives) || begins) && !receives && runtime.host_waits_for_inputs;
    if (const Repeat repeat = notes.repeats[task]) {
      turn.repeated_s = issued_s[repeat.last + 1] - issued_s[repeat.first];
    } else {
      turn.issue_s =
          issue_times_s[graph.task(task).operation] +
          ((call ? runtime.collective_overhead_s : 0) + (begins ? runtime.microbatch_overhead_s : 0)) / host_speed;
    }
    issued_s.push_back(issued_s.back() + turn.issue_s);
  }
  return turns;
}

class HostPlanner {
 public:
  HostPlanner(const Machine& machine, const TaskGraph& graph)
      : machine_(machine), graph_(graph), last_uses_(graph.data_count()) {
    for (const MemoryNode& memory : machine.nodes()) memories_.push_back({BlockPool(memory.capacity_bytes)});
    std::vector<bool> is_seen(graph.data_count());
    auto gate = static_cast<VertexId>(graph.task_count());
    for (TaskId task = 0; task < graph.task_count(); ++task) {
      for (const Access access : graph.accesses(task)) {
        last_uses_[access.data] = task;
        const Datum& datum = graph.datum(access.data);
        if (datum.temporary || datum.is_on_host) continue;
        // A model is moved to its device before it runs, and an optimiser makes its state there.
        if (datum.kind == TensorKind::weights) allocate(access.data, memory_of(task));
        if (is_seen[access.data]) continue;
        is_seen[access.data] = true;
        if (datum.kind == TensorKind::weights) homes_[access.data] = memory_of(task);
        if (datum.kind == TensorKind::optimizer_state && access.mode == AccessMode::write) homes_[access.data] = kNoId;
      }
      for (; gate < graph.vertex_count() && graph.gate(gate).kind != Gate::Kind::barrier &&
             graph.gate(gate).submitted_before <= task + 1;
           ++gate) {
        const Gate& hint = graph.gate(gate);
        if (hint.kind == Gate::Kind::demote) spent_samples_.emplace(last_uses_[hint.data], hint.data);
      }
    }
    for (DataId data = 0; data < graph.data_count(); ++data) {
      if (!graph.datum(data).temporary && homes_[data] == kHostRam) allocate(data, kHostRam);
    }
  }

  HostPlan plan(std::vector<std::string>& warnings) && {
    HostPlan plan;
    plan.homes = std::move(homes_);
    plan.turns = take_turns(machine_, graph_);
    for (TaskId task = 0; task < graph_.task_count(); ++task) {
      const double driver_s = run(task);
      // A pool that has room stops growing after a few steps, however many the warm-up has. What stands for a task must
      // not repeat its growth either.
      const bool is_settling =
          graph_.annotations().warmup_end && memories_[memory_of(task)].pool.segments_returned() == 0;
      if (!is_settling && graph_.annotations().repeat_counts[task] == 0) plan.turns[task].issue_s += driver_s;
    }
    // The devices go first, since host RAM is short only of what would go to them.
    for (auto memory = static_cast<MemoryId>(memories_.size()); memory-- > 0;) {
      require_room(memory);
      if (memory != kHostRam) plan.reserved_bytes[memory] = reserved_bytes(memory, warnings);
    }
    return plan;
  }

 private:
  MemoryId memory_of(TaskId task) const {
    const Binding binding = graph_.annotations().bindings[task];
    if (binding.kind != Binding::Kind::rank) return kHostRam;
    return machine_.workers()[binding.index % std::max(1U, machine_.accelerator_count())].node;
  }

  // Returns the time spent in the driver.
  double run(TaskId task) {
    const MemoryId memory = memory_of(task);
    const BlockPool& pool = memories_[memory].pool;
    const RuntimeSettings& runtime = machine_.runtime();
    const auto driver_s = [&] {
      return runtime.allocation_overhead_s * static_cast<double>(pool.segments_taken()) +
             runtime.free_overhead_s * static_cast<double>(pool.segments_returned());
    };
    const double before_s = driver_s();
    const Annotations& notes = graph_.annotations();
    for (const Access access : graph_.accesses(task)) {
      const bool is_on_host = notes.collectives[task] && graph_.datum(access.data).is_on_host;
      allocate(access.data, is_on_host ? kHostRam : memory, !notes.repeats[task]);
    }
    for (const Access access : graph_.accesses(task)) {
      if (last_uses_[access.data] == task && graph_.datum(access.data).temporary) free(access.data, kHostRam);
      if (spent_samples_.contains({task, access.data})) free(access.data, kHostRam + 1);
    }
    return driver_s() - before_s;
  }

  // A repeat's data are lumps of many tensors, which would tell nothing of how the pool is cut up.
  void allocate(DataId data, MemoryId memory, bool is_pooled = true) {
    Occupancy& own = memories_[memory];
    const auto [block, is_new] = own.blocks.try_emplace(data);
    if (!is_new) return;
    const Datum& datum = graph_.datum(data);
    if (memory != kHostRam && is_pooled) {
      block->second = own.pool.allocate(datum.size_bytes);
      own.pooled_peak_bytes = std::max(own.pooled_peak_bytes, own.pooled_bytes += datum.size_bytes);
    }
    own.bytes_by_kind.at(static_cast<std::size_t>(datum.kind)) += datum.size_bytes;
    own.bytes += datum.size_bytes;
    if (own.bytes > own.peak_bytes) std::tie(own.peak_bytes, own.at_peak) = std::pair(own.bytes, own.bytes_by_kind);
  }

  void free(DataId data, MemoryId first_memory) {
    const Datum& datum = graph_.datum(data);
    for (MemoryId memory = first_memory; memory < memories_.size(); ++memory) {
      Occupancy& own = memories_[memory];
      const auto block = own.blocks.extract(data);
      if (block.empty()) continue;
      if (block.mapped()) {
        own.pool.free(*block.mapped());
        own.pooled_bytes -= datum.size_bytes;
      }
      own.bytes_by_kind.at(static_cast<std::size_t>(datum.kind)) -= datum.size_bytes;
      own.bytes -= datum.size_bytes;
    }
  }

  void require_room(MemoryId memory) const {
    const Occupancy& own = memories_[memory];
    const MemoryNode& hardware = machine_.nodes()[memory];
    // Like ranks each put as much into their node's RAM.
    const Bytes copies =
        memory == kHostRam ? std::clamp(machine_.accelerator_count(), 1U, graph_.annotations().like_ranks) : 1;
    if (own.peak_bytes * copies <= hardware.capacity_bytes) return;
    constexpr std::array kKinds{"other data", "weights", "gradients", "optimiser state", "activations", "samples"};
    std::vector<std::string> parts;
    for (std::size_t kind = 0; kind < kKinds.size(); ++kind) {
      if (own.at_peak.at(kind) > 0)
        parts.push_back(fmt::format("{} of {}", format_bytes(own.at_peak.at(kind) * copies), kKinds.at(kind)));
    }
    throw SimulationError(fmt::format(
        "out of memory under the runtime {}: the program needs {} in {}, which has {}. At its peak it holds {}. "
        "Activations depend on microbatch, recompute and loss_chunks, and the optimiser state on state, freeze and "
        "lora{}",
        machine_.runtime().name, format_bytes(own.peak_bytes * copies), memory == kHostRam ? "host RAM" : hardware.name,
        format_bytes(hardware.capacity_bytes), join(parts),
        memory == kHostRam ? ""
                           : ". The options sharding, tensor, stages and offload spread them; with a scheduler, data "
                             "are evicted to host RAM"));
  }

  Bytes reserved_bytes(MemoryId memory, std::vector<std::string>& warnings) const {
    const Bytes capacity_bytes = machine_.nodes()[memory].capacity_bytes;
    const Occupancy& own = memories_[memory];
    const Bytes bytes = own.pool.peak_reserved_bytes() + own.peak_bytes - own.pooled_peak_bytes;
    const std::string doubt =
        "the tensors fit, but not in the segments that PyTorch's allocator cuts by default, so the real program may "
        "need expandable_segments";
    if (bytes > capacity_bytes && std::ranges::count(warnings, doubt) == 0) warnings.push_back(doubt);
    // An allocator gives its slack back before it fails.
    return static_cast<Bytes>(std::min(static_cast<double>(bytes) * (1 + machine_.runtime().memory_slack),
                                       static_cast<double>(capacity_bytes)));
  }

  const Machine& machine_;
  const TaskGraph& graph_;
  std::vector<TaskId> last_uses_;
  std::set<std::pair<TaskId, DataId>> spent_samples_;  // with the task after which a device frees them
  std::vector<Occupancy> memories_;
  IdTable<MemoryId> homes_{0, kHostRam};
};

}  // namespace

double issue_time_s(const Platform& platform, const Operation& operation, bool is_on_device) {
  if (operation.is_communication() || operation.is_repeat()) return 0;
  const KernelInfo* kernel = find_kernel(operation.kernel);
  const RuntimeSettings& runtime = platform.runtime;
  const bool calls_library = is_on_device && kernel != nullptr && kernel->calls_library();
  return (kernel == nullptr ? 1 : kernel->operators) *
         (runtime.operator_overhead_s + (calls_library ? runtime.library_overhead_s : 0)) / platform.host_speed;
}

HostPlan plan_host(const Machine& machine, const TaskGraph& graph, std::vector<std::string>& warnings) {
  if (!machine.runtime().program_order || !machine.members().empty()) return {};
  return HostPlanner(machine, graph).plan(warnings);
}

}  // namespace dagcast
