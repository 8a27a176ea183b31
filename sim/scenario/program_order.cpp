#include "sim/scenario/program_order.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/error.hpp"
#include "core/graph/graph_builder.hpp"
#include "sim/scenario/placement.hpp"

namespace dagcast {
namespace {

constexpr double kMostAddedWaits = 1e8;

using Waits = std::vector<std::pair<TaskId, TaskId>>;

/// Where a binding's tasks run on this machine.
class Seating {
 public:
  Seating(const TaskGraph& graph, const Machine& machine) : notes_(graph.annotations()), machine_(machine) {
    if (!machine.members().empty()) placement_.emplace(machine, graph);
  }

  ClusterNodeId node_of(TaskId task) const {
    return placement_ ? placement_->seat_of(task).value_or(Placement::Seat{}).node : 0;
  }
  /// As far as their bindings tell.
  bool share_node(TaskId one, TaskId other) const {
    return !placement_ || (placement_->seat_of(one) && placement_->seat_of(other) && node_of(one) == node_of(other));
  }
  const Machine& machine_of(TaskId task) const {
    return placement_ ? *machine_.members()[node_of(task)].machine : machine_;
  }
  bool has_own_accelerator(TaskId task) const {
    return notes_.bindings[task].kind == Binding::Kind::rank && machine_of(task).accelerator_count() > 0;
  }

 private:
  const Annotations& notes_;
  const Machine& machine_;
  std::optional<Placement> placement_;
};

/// The tasks that begin a micro-batch, and those that end it.
struct MicrobatchEnds {
  std::vector<TaskId> first_tasks;
  std::vector<TaskId> last_tasks;
};

// In the order in which they begin.
std::vector<MicrobatchEnds> find_microbatches(const TaskGraph& graph) {
  const IdTable<std::uint32_t>& microbatch_of = graph.annotations().microbatch_of;
  // A gate takes the micro-batch of its predecessors if they all have the same.
  constexpr std::uint32_t kUnseen = kNoId - 1;
  std::vector<std::uint32_t> owners(graph.vertex_count(), kUnseen);
  std::vector<bool> is_preceded(graph.vertex_count());
  std::vector<bool> is_followed(graph.vertex_count());
  const std::vector<VertexId>& order = graph.reverse_topological_order();
  std::for_each(order.rbegin(), order.rend(), [&](VertexId vertex) {
    if (graph.is_task(vertex)) owners[vertex] = microbatch_of[vertex];
    for (const VertexId next : graph.successors(vertex)) {
      if (!graph.is_task(next))
        owners[next] = owners[next] == kUnseen || owners[next] == owners[vertex] ? owners[vertex] : kNoId;
    }
  });
  for (const VertexId vertex : order) {
    for (const VertexId next : graph.successors(vertex)) {
      if (owners[next] != owners[vertex]) continue;
      is_preceded[next] = true;
      if (graph.is_task(next) || is_followed[next]) is_followed[vertex] = true;
    }
  }
  std::vector<MicrobatchEnds> microbatches;
  std::unordered_map<std::uint32_t, std::size_t> positions;
  for (TaskId task = 0; task < graph.task_count(); ++task) {
    if (microbatch_of[task] == kNoId) continue;
    const auto [position, is_new] = positions.try_emplace(microbatch_of[task], microbatches.size());
    if (is_new) microbatches.emplace_back();
    if (is_new || !is_preceded[task]) microbatches[position->second].first_tasks.push_back(task);
    if (!is_followed[task]) microbatches[position->second].last_tasks.push_back(task);
  }
  return microbatches;
}

// Each replica counts its own micro-batches. Replicas on one node's CPUs share its workers.
void limit_microbatches(const TaskGraph& graph, const Seating& seating, Waits& waits) {
  const Annotations& notes = graph.annotations();
  if (notes.microbatch_of.empty() || notes.in_flight == kAllInFlight) return;
  std::map<std::pair<Binding::Kind, std::uint32_t>, std::vector<MicrobatchEnds>> replicas;
  for (MicrobatchEnds& microbatch : find_microbatches(graph)) {
    const Binding binding = notes.bindings[microbatch.first_tasks.front()];
    replicas[{binding.kind, binding.index}].push_back(std::move(microbatch));
  }
  IdTable<std::size_t> sharers;  // by node
  for (const auto& replica : replicas) ++sharers[seating.node_of(replica.second.front().first_tasks.front())];

  for (const auto& [binding, microbatches] : replicas) {
    const TaskId task = microbatches.front().first_tasks.front();
    const Machine& node = seating.machine_of(task);
    const std::size_t workers = node.accelerator_count() > 0 ? node.accelerator_count() : node.workers().size();
    const std::size_t limit = notes.in_flight.value_or(
        seating.has_own_accelerator(task) ? 1 : std::max<std::size_t>(1, workers / sharers[seating.node_of(task)]));
    for (std::size_t index = limit; index < microbatches.size(); ++index) {
      const std::vector<TaskId>& earlier = microbatches[index - limit].last_tasks;
      const std::vector<TaskId>& later = microbatches[index].first_tasks;
      if (static_cast<double>(waits.size() + earlier.size() * later.size()) > kMostAddedWaits)
        reject(
            "to limit the micro-batches in flight would take over {:.0f} dependencies; split less, or give "
            "in_flight=all",
            kMostAddedWaits);
      for (const TaskId after : later) {
        for (const TaskId before : earlier) {
          if (before < after || seating.share_node(before, after)) waits.emplace_back(before, after);
        }
      }
    }
  }
}

// Communication has streams of its own, so it takes no turn. A collective waits for the kernels that were issued before
// it, and those after a receive wait for that.
void chain_ranks(const TaskGraph& graph, const Seating& seating, Waits& waits) {
  std::unordered_map<std::uint32_t, TaskId> latest;  // by rank
  for (TaskId task = 0; task < graph.task_count(); ++task) {
    const Collective& call = graph.annotations().collectives[task];
    const bool is_in_order = seating.has_own_accelerator(task) || seating.machine_of(task).runtime().program_order;
    if (!is_in_order || (!call && graph.operations()[graph.task(task).operation].is_communication())) continue;
    TaskId& before = latest.try_emplace(graph.annotations().bindings[task].index, kNoId).first->second;
    if (before != kNoId) waits.emplace_back(before, task);
    if (!call || call.kind == Collective::Kind::receive) before = task;
  }
}

// Nodes that add to one datum take turns in the order of submission, which the graph's own edges do not show.
bool do_nodes_take_turns(const TaskGraph& graph, const Seating& seating) {
  std::unordered_map<DataId, TaskId> first_adders;
  for (TaskId task = 0; task < graph.task_count(); ++task) {
    for (const Access access : graph.accesses(task)) {
      if (access.mode != AccessMode::accumulate && access.mode != AccessMode::reduce) continue;
      const auto [first, is_new] = first_adders.try_emplace(access.data, task);
      if (!is_new && !seating.share_node(first->second, task)) return true;
    }
  }
  return false;
}

bool is_for_later_task(const std::pair<TaskId, TaskId>& wait) { return wait.first > wait.second; }

}  // namespace

std::vector<Barrier> barriers_for_pauses(const TaskGraph& graph, const RuntimeSettings& runtime) {
  std::vector<Barrier> barriers;
  for (const Pause& pause : graph.annotations().pauses) {
    if (runtime.application_pauses)
      barriers.push_back(
          {pause.next_task, runtime.clearing_s_per_mib * static_cast<double>(pause.cleared_bytes) / kBytesPerMebibyte});
  }
  return barriers;
}

TaskGraph keep_program_order(TaskGraph graph, const Machine& machine) {
  Waits waits;
  // A node's share of a graph has the waits of the whole already.
  if (!graph.annotations().is_part_of_cluster) {
    const Seating seating(graph, machine);
    limit_microbatches(graph, seating, waits);
    if (std::ranges::any_of(waits, is_for_later_task) && do_nodes_take_turns(graph, seating))
      std::erase_if(waits, is_for_later_task);
    if (graph.annotations().ranks_keep_order) chain_ranks(graph, seating, waits);
  }
  const std::vector<Barrier> barriers = barriers_for_pauses(graph, machine.runtime());
  // Where micro-batches are so entangled that the limit cannot hold, a task waits only for those submitted before it.
  if (std::ranges::any_of(waits, is_for_later_task)) {
    try {
      return GraphBuilder::constrain(graph, waits, barriers);
    } catch (const CycleError&) {
      std::erase_if(waits, is_for_later_task);
    }
  }
  return GraphBuilder::constrain(std::move(graph), waits, barriers);
}

}  // namespace dagcast
