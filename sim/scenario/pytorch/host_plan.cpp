#include "sim/scenario/pytorch/host_plan.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "sim/scenario/pytorch/block_pool.hpp"

namespace dagcast {
namespace {

/// One memory, as the program fills and empties it.
struct Occupancy {
  BlockPool pool;
  std::map<DataId, BlockPool::Address> blocks = {};
  std::array<Bytes, kTensorKindNames.size()> bytes_by_kind{};
  std::array<Bytes, kTensorKindNames.size()> at_peak{};
  Bytes bytes = 0;
  Bytes peak_bytes = 0;
};

class HostPlanner {
 public:
  HostPlanner(const Machine& machine, const TaskGraph& graph)
      : machine_(machine), graph_(graph), last_uses_(graph.data_count()) {
    for (const MemoryNode& memory : machine.nodes()) memories_.push_back({BlockPool(memory.capacity_bytes)});
    for (DataId data = 0; data < graph.data_count(); ++data) {
      if (!graph.datum(data).temporary) allocate(data, kHostRam);
    }
    auto gate = static_cast<VertexId>(graph.task_count());
    for (TaskId task = 0; task < graph.task_count(); ++task) {
      for (const Access access : graph.accesses(task)) {
        last_uses_[access.data] = task;
        // A model is moved to its device before it runs.
        if (graph.datum(access.data).kind == TensorKind::weights) allocate(access.data, memory_of(task));
      }
      for (; gate < graph.vertex_count() && graph.gate(gate).kind != Gate::Kind::barrier &&
             graph.gate(gate).submitted_before <= task + 1;
           ++gate) {
        const Gate& hint = graph.gate(gate);
        if (hint.kind == Gate::Kind::demote) spent_samples_.emplace(last_uses_[hint.data], hint.data);
      }
    }
  }

  HostPlan plan(std::vector<std::string>& warnings) && {
    HostPlan plan;
    std::vector<double> issue_times_s;
    for (const Operation& operation : graph_.operations())
      issue_times_s.push_back(issue_time_s(machine_.platform(), operation, machine_.accelerator_count() > 0));
    for (TaskId task = 0; task < graph_.task_count(); ++task)
      plan.issue_s[task] = issue_times_s[graph_.task(task).operation] + run(task);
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
    for (const Access access : graph_.accesses(task)) allocate(access.data, memory);
    for (const Access access : graph_.accesses(task)) {
      if (last_uses_[access.data] == task && graph_.datum(access.data).temporary) free(access.data, kHostRam);
      if (spent_samples_.contains({task, access.data})) free(access.data, kHostRam + 1);
    }
    return driver_s() - before_s;
  }

  void allocate(DataId data, MemoryId memory) {
    Occupancy& own = memories_[memory];
    const auto [block, is_new] = own.blocks.try_emplace(data);
    if (!is_new) return;
    const Datum& datum = graph_.datum(data);
    if (memory != kHostRam) block->second = own.pool.allocate(datum.size_bytes);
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
      if (memory != kHostRam) own.pool.free(block.mapped());
      own.bytes_by_kind.at(static_cast<std::size_t>(datum.kind)) -= datum.size_bytes;
      own.bytes -= datum.size_bytes;
    }
  }

  void require_room(MemoryId memory) const {
    const Occupancy& own = memories_[memory];
    const MemoryNode& hardware = machine_.nodes()[memory];
    if (own.peak_bytes <= hardware.capacity_bytes) return;
    constexpr std::array kKinds{"other data", "weights", "gradients", "optimiser state", "activations", "samples"};
    std::vector<std::string> parts;
    for (std::size_t kind = 0; kind < kKinds.size(); ++kind) {
      if (own.at_peak.at(kind) > 0)
        parts.push_back(fmt::format("{} of {}", format_bytes(own.at_peak.at(kind)), kKinds.at(kind)));
    }
    throw SimulationError(fmt::format(
        "out of memory under the runtime {}: the program needs {} in {}, which has {}. At its peak it holds {}. "
        "Activations depend on microbatch, recompute and loss_chunks, and the optimiser state on state, freeze and "
        "lora{}",
        machine_.runtime().name, format_bytes(own.peak_bytes), memory == kHostRam ? "host RAM" : hardware.name,
        format_bytes(hardware.capacity_bytes), join(parts),
        memory == kHostRam ? "" : "; with a scheduler, data are evicted to host RAM"));
  }

  Bytes reserved_bytes(MemoryId memory, std::vector<std::string>& warnings) const {
    const Bytes capacity_bytes = machine_.nodes()[memory].capacity_bytes;
    const Bytes bytes = memories_[memory].pool.peak_reserved_bytes();
    const std::string doubt =
        "the tensors fit, but not in the segments that PyTorch's allocator cuts by default, so the real program may "
        "need expandable_segments";
    if (bytes > capacity_bytes && std::ranges::count(warnings, doubt) == 0) warnings.push_back(doubt);
    return std::min(bytes, capacity_bytes);
  }

  const Machine& machine_;
  const TaskGraph& graph_;
  std::vector<TaskId> last_uses_;
  std::set<std::pair<TaskId, DataId>> spent_samples_;  // with the task after which a device frees them
  std::vector<Occupancy> memories_;
};

}  // namespace

double issue_time_s(const Platform& platform, const Operation& operation, bool is_on_device) {
  if (operation.is_communication()) return 0;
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
