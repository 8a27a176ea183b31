#include "sim/simgrid/memories.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace dagcast {

using BufferEventKind = Trace::BufferEvent::Kind;

Memories::Memories(const LiveGraph& graph, CopyTable& copies, Allocator& allocator, const Clock& clock, Ledger& ledger)
    : graph_(graph),
      machine_(graph.scenario().machine),
      settings_(machine_.runtime()),
      copies_(copies),
      allocator_(allocator),
      clock_(clock),
      ledger_(ledger),
      nodes_(machine_.nodes().size()) {}

void Memories::attach(EvictionPolicy& eviction, const std::string& name) {
  eviction_ = &eviction;
  eviction_name_ = name;
  for (DataId data = 0; data < graph_.data_count(); ++data) {
    if (graph_.is_temporary(data)) continue;
    const NodeId node = has_room(kHostNode, graph_.size_bytes(data)) ? kHostNode : machine_.disk();
    copies_.edit(data, node, [](Copy& copy) { copy.allocated = copy.valid = true; });
    copies_.touch(data, node);
    record(BufferEventKind::allocated, data, node);
  }
  if (settings_.updated_data_start_on_device && machine_.accelerator_count() > 0) preload_updated_data();
}

// As many as fit, in the order of their first updates.
void Memories::preload_updated_data() {
  for (TaskId task = 0; task < graph_.task_count(); ++task) {
    const WorkerId bound = graph_.scenario().bound_worker(task);
    const NodeId node = machine_.workers()[bound == kNoId ? 0 : bound].node;
    for (const Access access : graph_.accesses(task)) {
      if (access.mode != AccessMode::update || graph_.is_temporary(access.data) ||
          copies_.copy(access.data, node).allocated || !has_room(node, graph_.size_bytes(access.data)))
        continue;
      allocate(access.data, node, Urgency::fetch, machine_.nodes()[node].owner);
      copies_.edit(access.data, node, [](Copy& copy) { copy.valid = true; });
    }
  }
}

void Memories::begin_kernel(NodeId node) {
  ++nodes_[node].activities;
  ++nodes_[node].kernels;
}

void Memories::end_kernel(NodeId node) {
  --nodes_[node].activities;
  --nodes_[node].kernels;
  nodes_[node].kernel_ended_at_s = clock_.now_s();
}

bool Memories::has_room(NodeId node, Bytes bytes) const {
  return copies_.totals(node).used_bytes + bytes <= capacity_bytes(node) && allocator_.fits(node, bytes);
}

bool Memories::allocate(DataId data, NodeId node, Urgency urgency, WorkerId payer) {
  const Bytes bytes = graph_.size_bytes(data);
  if (!has_room(node, bytes) && (!machine_.evicts(node) || !make_room(node, bytes, urgency))) return false;
  if (is_blocked(node)) return false;
  allocator_.allocate(data, node, bytes, payer);
  copies_.edit(data, node, [](Copy& copy) { copy.allocated = true; });
  copies_.touch(data, node);
  record(BufferEventKind::allocated, data, node);
  return true;
}

// Spare buffers go first, twice the wanted size at a time, as in StarPU.
bool Memories::make_room(NodeId node, Bytes bytes, Urgency urgency) {
  const Bytes round_bytes = std::max<Bytes>(1, 2 * bytes);
  Bytes spare_bytes = 0;
  while (node != kHostNode && (spare_bytes = allocator_.free_spares(node, round_bytes)) >= round_bytes) {
    if (has_room(node, bytes)) return true;
  }
  const bool awaits_kernel = settings_.eviction_waits_for_kernel && node != kHostNode && nodes_[node].kernels > 0 &&
                             nodes_[node].kernel_ended_at_s < clock_.now_s();
  if (!awaits_kernel && (urgency == Urgency::fetch || settings_.prefetch_evicts || node == kHostNode)) {
    choose_victims({node, bytes, 0, urgency != Urgency::fetch, spare_bytes});
  }
  if (has_room(node, bytes)) return true;

  // StarPU can deadlock here, with enough bytes free but all of them in slabs. A task that fits must run.
  const bool is_stuck = urgency == Urgency::fetch && nodes_[node].activities == 0 && nodes_[node].write_backs == 0;
  if (!is_stuck || node == kHostNode || copies_.totals(node).used_bytes + bytes > capacity_bytes(node)) return false;
  allocator_.free_empty_slabs(node, 0);
  return true;
}

void Memories::choose_victims(Shortage shortage) {
  const NodeId node = shortage.node;
  const CopyTable::Totals& totals = copies_.totals(node);
  const auto fits_beside = [&](Bytes bytes) {
    return bytes - nodes_[node].leaving_bytes + shortage.wanted_bytes <= capacity_bytes(node);
  };
  const auto room_is_coming = [&] { return nodes_[node].write_backs > 0 && fits_beside(totals.used_bytes); };
  // Nothing leaves if enough is leaving already, or if all that may leave would not be enough.
  if (room_is_coming() || !fits_beside(shortage.is_prefetch ? totals.protected_bytes : totals.pinned_bytes)) return;

  while (!(has_room(node, shortage.wanted_bytes) || room_is_coming()) || eviction_->evicts_more(shortage)) {
    const std::optional<DataId> victim = eviction_->victim(shortage);
    if (!shortage.is_prefetch) nodes_[node].was_refused = !victim && !has_room(node, shortage.wanted_bytes);
    if (!victim) return;
    const Protection strongest = shortage.is_prefetch ? Protection::none : Protection::held;
    if (*victim >= graph_.data_count() || !copies_.copy(*victim, node).allocated ||
        copies_.copy(*victim, node).protection() > strongest) {
      throw SimulationError(
          fmt::format("the eviction policy {} chose datum {}, which is not in {} or is protected there",
                      quote(eviction_name_), *victim, machine_.nodes()[node].name));
    }
    const Bytes bytes = graph_.size_bytes(*victim);
    if (copies_.is_only_copy(*victim, node)) {
      copies_.edit(*victim, node, [](Copy& copy) { ++copy.pins; });
      ++copies_.datum(*victim).transfers;
      nodes_[node].leaving_bytes += bytes;
      ++nodes_[node].write_backs;
      write_backs_.push_back({*victim, node});
    } else {
      evict(*victim, node, shortage.chosen_bytes == 0 && bytes == shortage.wanted_bytes);
    }
    shortage.chosen_bytes += bytes;
  }
}

// A task may have claimed the copy meanwhile, and then it stays.
void Memories::finish_write_back(DataId data, NodeId node) {
  nodes_[node].leaving_bytes -= graph_.size_bytes(data);
  --nodes_[node].write_backs;
  --copies_.datum(data).transfers;
  unpin(data, node);
  const Copy& copy = copies_.copy(data, node);
  if (copy.allocated && copy.pins == 0 && !copies_.is_only_copy(data, node)) evict(data, node, false);
}

// Dropping a stale buffer loses nothing, and does not count as an eviction.
void Memories::evict(DataId data, NodeId node, bool keeps_buffer) {
  const bool was_valid = copies_.copy(data, node).valid;
  release(data, node, was_valid ? BufferEventKind::evicted : BufferEventKind::freed, keeps_buffer);
  if (was_valid && eviction_->revokes_plans()) revocations_.push_back({data, node});
}

void Memories::unpin(DataId data, NodeId node) {
  copies_.edit(data, node, [](Copy& copy) { --copy.pins; });
  if (copies_.datum(data).is_dead) discard(data);
}

void Memories::discard(DataId data) {
  copies_.datum(data).is_dead = true;
  for (NodeId node = 0; node < nodes_.size(); ++node) {
    const Copy& copy = copies_.copy(data, node);
    if (copy.allocated && copy.pins == 0) release(data, node, BufferEventKind::freed, true);
  }
}

bool Memories::drop_spare_copy(DataId data, NodeId node) {
  const Copy& copy = copies_.copy(data, node);
  if (!copy.allocated || copy.protection() != Protection::none || copy.requests > 0 || copies_.is_only_copy(data, node))
    return false;
  release(data, node, BufferEventKind::freed, true);
  return true;
}

void Memories::record(BufferEventKind kind, DataId data, NodeId node) {
  ledger_.record_buffer({kind, data, node, clock_.now_s()}, graph_.scenario().graph.datum(graph_.origin(data)).kind,
                        copies_.totals(node).used_bytes);
}

void Memories::release(DataId data, NodeId node, BufferEventKind kind, bool keeps_buffer) {
  copies_.edit(data, node, [](Copy& copy) { copy.allocated = copy.valid = false; });
  record(kind, data, node);
  allocator_.release(data, node, graph_.size_bytes(data), keeps_buffer);
}

}  // namespace dagcast
