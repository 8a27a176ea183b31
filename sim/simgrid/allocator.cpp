#include "sim/simgrid/allocator.hpp"

namespace dagcast {
namespace {

constexpr int kEmptySlabsKept = 4;

bool has_no_effect(const RuntimeSettings& settings) {
  return settings.allocation_overhead_s + settings.free_overhead_s + settings.host_pinning_s_per_mib == 0 &&
         settings.pooled_buffer_bytes == 0 && !settings.free_waits_for_transfers;
}

}  // namespace

Allocator::Allocator(const Machine& machine, WorkerThreads& threads)
    : machine_(machine),
      settings_(machine.runtime()),
      threads_(threads),
      is_ideal_(has_no_effect(settings_) || machine.nodes().size() == (machine.disk() == kNoId ? 1 : 2)) {
  nodes_.reserve(machine.nodes().size());
  while (nodes_.size() < machine.nodes().size()) nodes_.push_back({SlabPool(settings_.pooled_buffer_bytes)});
}

std::uint32_t Allocator::shelf_with_spare(NodeId node, Bytes bytes) const {
  const Node& state = nodes_[node];
  const auto entry = state.shelf_by_size.find(bytes);
  return entry == state.shelf_by_size.end() || state.shelves[entry->second].spares.empty() ? kNoId : entry->second;
}

bool Allocator::fits(NodeId node, Bytes bytes) const {
  if (is_ideal_ || node == kHostNode || node == machine_.disk()) return true;
  const Node& state = nodes_[node];
  const Bytes fresh_bytes = is_pooled(bytes) ? state.pool.slab_bytes() : bytes;
  return state.reserved_bytes + fresh_bytes <= machine_.nodes()[node].capacity_bytes ||
         (is_pooled(bytes) && state.pool.has_gap_for(bytes)) || shelf_with_spare(node, bytes) != kNoId;
}

// The size that was first given back goes first.
Bytes Allocator::free_spares(NodeId node, Bytes bytes) {
  Node& state = nodes_[node];
  Bytes freed_bytes = 0;
  while (freed_bytes < bytes && !state.stocked_shelves.empty()) {
    Shelf& shelf = state.shelves[state.stocked_shelves.top()];
    if (shelf.spares.empty()) {
      shelf.is_listed = false;
      state.stocked_shelves.pop();
      continue;
    }
    free_buffer(node, shelf.bytes, shelf.spares.back());
    shelf.spares.pop_back();
    freed_bytes += shelf.bytes;
  }
  return freed_bytes;
}

void Allocator::free_empty_slabs(NodeId node, int kept) {
  for (SlabPool& pool = nodes_[node].pool; pool.empty_slabs() > kept;) {
    pool.remove_empty_slab();
    unreserve(node, pool.slab_bytes());
  }
}

void Allocator::allocate(DataId data, NodeId node, Bytes bytes, WorkerId payer) {
  if (is_ideal_ || node == machine_.disk()) return;
  Node& state = nodes_[node];
  if (const std::uint32_t shelf = shelf_with_spare(node, bytes); shelf != kNoId) {
    state.addresses[data] = state.shelves[shelf].spares.back();
    state.shelves[shelf].spares.pop_back();
    return;
  }
  if (is_pooled(bytes)) {
    // The pool is locked while it grows.
    threads_.stay_busy_until(payer, OverheadCause::allocation, state.newest_slab_at_s);
    if (!state.pool.has_gap_for(bytes)) {
      state.pool.add_slab();
      reserve(node, state.pool.slab_bytes(), payer);
      state.newest_slab_at_s = threads_.free_at_s(payer);
    }
    state.addresses[data] = state.pool.take(bytes);
  } else {
    reserve(node, bytes, payer);
  }
}

void Allocator::reserve(NodeId node, Bytes bytes, WorkerId payer) {
  nodes_[node].reserved_bytes += bytes;
  if (node == kHostNode) {
    threads_.spend(payer, OverheadCause::pinning,
                   settings_.host_pinning_s_per_mib * static_cast<double>(bytes) / kBytesPerMebibyte);
  } else {
    call_driver(node, settings_.allocation_overhead_s);
  }
}

void Allocator::release(DataId data, NodeId node, Bytes bytes, bool keeps_spare) {
  if (is_ideal_ || node == machine_.disk()) return;
  Node& state = nodes_[node];
  if (!keeps_spare && node != kHostNode) {
    free_buffer(node, bytes, state.addresses[data]);
    return;
  }
  const auto [entry, is_new] = state.shelf_by_size.try_emplace(bytes, state.shelves.size());
  if (is_new) state.shelves.push_back({bytes});
  Shelf& shelf = state.shelves[entry->second];
  shelf.spares.push_back(state.addresses[data]);
  if (!std::exchange(shelf.is_listed, true)) state.stocked_shelves.push(entry->second);
}

void Allocator::free_buffer(NodeId node, Bytes bytes, SlabPool::Address address) {
  if (is_pooled(bytes)) {
    nodes_[node].pool.give_back(address, bytes);
    free_empty_slabs(node, kEmptySlabsKept);
  } else {
    unreserve(node, bytes);
  }
}

void Allocator::unreserve(NodeId node, Bytes bytes) {
  nodes_[node].reserved_bytes -= bytes;
  if (settings_.free_waits_for_transfers) {
    ++nodes_[node].pending_frees;
  } else {
    call_driver(node, settings_.free_overhead_s);
  }
}

// The driver serves one allocation or free at a time, for all devices together.
double Allocator::call_driver(NodeId node, double overhead_s) {
  const WorkerId worker = machine_.nodes()[node].owner;
  if (overhead_s == 0) return threads_.free_at_s(worker);
  const double start_s = std::max(driver_free_at_s_, threads_.free_at_s(worker));
  return driver_free_at_s_ = threads_.stay_busy_until(worker, OverheadCause::allocation, start_s + overhead_s);
}

}  // namespace dagcast
