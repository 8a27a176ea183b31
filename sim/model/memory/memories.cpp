#include "sim/model/memory/memories.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace dagcast {

using BufferEventKind = Trace::BufferEvent::Kind;

Memories::Memories(const LiveGraph& graph, CopyTable& copies, Allocator& allocator, const DriverHabits& habits,
                   Agenda& agenda, const Clock& clock, Ledger& ledger)
    : graph_(graph),
      machine_(graph.scenario().machine),
      copies_(copies),
      allocator_(allocator),
      habits_(habits),
      agenda_(agenda),
      clock_(clock),
      ledger_(ledger),
      states_(machine_.nodes().size()) {}

void Memories::attach(EvictionPolicy& eviction, const std::string& name) {
  eviction_ = &eviction;
  eviction_name_ = name;
  eviction_follows_plans_ = eviction.follows_plans();
  for (DataId data = 0; data < graph_.data_count(); ++data) {
    MemoryId memory = graph_.scenario().host.homes[data];
    if (graph_.is_temporary(data) || memory == kNoId) continue;
    if (memory != kHostRam) {
      allocator_.allocate(data, memory, graph_.size_bytes(data), machine_.nodes()[memory].owner);
    } else if (!has_room(kHostRam, graph_.size_bytes(data))) {
      memory = machine_.disk();
    }
    copies_.edit(data, memory, [](Copy& copy) { copy.allocated = copy.valid = true; });
    copies_.touch(data, memory);
    record(BufferEventKind::allocated, data, memory);
  }
  if (machine_.runtime().updated_data_start_on_device && machine_.accelerator_count() > 0) preload_updated_data();
}

// As many as fit, in the order of their first updates.
void Memories::preload_updated_data() {
  for (TaskId task = 0; task < graph_.task_count(); ++task) {
    const WorkerId bound = graph_.scenario().bound_worker(task);
    const MemoryId memory = machine_.workers()[bound == kNoId ? 0 : bound].node;
    for (const Access access : graph_.accesses(task)) {
      if (access.mode != AccessMode::update || graph_.is_temporary(access.data) ||
          copies_.copy(access.data, memory).allocated || !has_room(memory, graph_.size_bytes(access.data)))
        continue;
      allocate(access.data, memory, Urgency::fetch, machine_.nodes()[memory].owner);
      copies_.edit(access.data, memory, [](Copy& copy) { copy.valid = true; });
    }
  }
}

void Memories::begin_kernel(MemoryId memory) {
  ++states_[memory].activities;
  ++states_[memory].kernels;
}

void Memories::end_kernel(MemoryId memory) {
  --states_[memory].activities;
  --states_[memory].kernels;
  states_[memory].kernel_ended_at_s = clock_.now_s();
}

bool Memories::has_room(MemoryId memory, Bytes bytes) const {
  return copies_.totals(memory).used_bytes + bytes <= capacity_bytes(memory) && allocator_.fits(memory, bytes);
}

bool Memories::allocate(DataId data, MemoryId memory, Urgency urgency, WorkerId payer) {
  const Bytes bytes = graph_.size_bytes(data);
  if (!has_room(memory, bytes) && (!machine_.evicts(memory) || !make_room(memory, bytes, urgency))) return false;
  if (is_blocked(memory)) return false;
  allocator_.allocate(data, memory, bytes, payer);
  copies_.edit(data, memory, [](Copy& copy) { copy.allocated = true; });
  copies_.touch(data, memory);
  record(BufferEventKind::allocated, data, memory);
  return true;
}

// Spare buffers go first, twice the wanted size at a time, as in StarPU.
bool Memories::make_room(MemoryId memory, Bytes bytes, Urgency urgency) {
  const Bytes round_bytes = std::max<Bytes>(1, 2 * bytes);
  Bytes spare_bytes = 0;
  while (memory != kHostRam && (spare_bytes = allocator_.free_spares(memory, round_bytes)) >= round_bytes) {
    if (has_room(memory, bytes)) return true;
  }
  const bool is_mid_kernel = states_[memory].kernels > 0 && states_[memory].kernel_ended_at_s < clock_.now_s();
  if (memory == kHostRam || habits_.may_evict(urgency, is_mid_kernel, eviction_follows_plans_)) {
    choose_victims({memory, bytes, 0, urgency != Urgency::fetch, spare_bytes});
  }
  if (has_room(memory, bytes)) return true;

  // StarPU can deadlock here, with enough bytes free but all of them in slabs. A task that fits must run.
  const bool is_stuck =
      urgency == Urgency::fetch && states_[memory].activities == 0 && states_[memory].write_backs == 0;
  if (!is_stuck || memory == kHostRam || copies_.totals(memory).used_bytes + bytes > capacity_bytes(memory))
    return false;
  allocator_.shrink(memory);
  return true;
}

void Memories::choose_victims(Shortage shortage) {
  const MemoryId memory = shortage.node;
  copies_.watch(memory);
  const CopyTable::Totals& totals = copies_.totals(memory);
  const auto fits_beside = [&](Bytes bytes) {
    return bytes - states_[memory].leaving_bytes + shortage.wanted_bytes <= capacity_bytes(memory);
  };
  const auto room_is_coming = [&] { return states_[memory].write_backs > 0 && fits_beside(totals.used_bytes); };
  // A task counts on dropped copies only while something runs there, whose end will bring it back here.
  const bool awaits_drops =
      states_[memory].departing_bytes > 0 && (shortage.is_prefetch || states_[memory].activities > 0);
  if (awaits_drops && fits_beside(totals.used_bytes - states_[memory].departing_bytes)) return;
  // Nothing leaves if enough is leaving already, or if all that may leave would not be enough.
  if (room_is_coming() || !fits_beside(shortage.is_prefetch ? totals.protected_bytes : totals.pinned_bytes)) return;

  while (!(has_room(memory, shortage.wanted_bytes) || room_is_coming()) || eviction_->evicts_more(shortage)) {
    const std::optional<DataId> victim = eviction_->victim(shortage);
    if (!shortage.is_prefetch) states_[memory].was_refused = !victim && !has_room(memory, shortage.wanted_bytes);
    if (!victim) return;
    const Protection strongest = shortage.is_prefetch ? Protection::none : Protection::held;
    if (*victim >= graph_.data_count() || !copies_.copy(*victim, memory).allocated ||
        copies_.copy(*victim, memory).protection() > strongest) {
      throw SimulationError(
          fmt::format("the eviction policy {} chose datum {}, which is not in {} or is protected there",
                      quote(eviction_name_), *victim, machine_.nodes()[memory].name));
    }
    const Bytes bytes = graph_.size_bytes(*victim);
    cancel_drop(*victim, memory);
    if (copies_.is_only_copy(*victim, memory)) {
      copies_.edit(*victim, memory, [](Copy& copy) { ++copy.pins; });
      ++copies_.datum(*victim).transfers;
      states_[memory].leaving_bytes += bytes;
      ++states_[memory].write_backs;
      victims_.emplace_back(*victim, memory);
    } else {
      evict(*victim, memory, shortage.chosen_bytes == 0 && bytes == shortage.wanted_bytes);
    }
    shortage.chosen_bytes += bytes;
  }
}

// A task may have claimed the copy meanwhile, and then it stays.
void Memories::finish_write_back(DataId data, MemoryId memory) {
  states_[memory].leaving_bytes -= graph_.size_bytes(data);
  --states_[memory].write_backs;
  --copies_.datum(data).transfers;
  unpin(data, memory);
  const Copy& copy = copies_.copy(data, memory);
  if (copy.allocated && copy.pins == 0 && !copies_.is_only_copy(data, memory)) evict(data, memory, false);
}

// Dropping a stale buffer loses nothing, and does not count as an eviction.
void Memories::evict(DataId data, MemoryId memory, bool keeps_buffer) {
  const bool was_valid = copies_.copy(data, memory).valid;
  release(data, memory, was_valid ? BufferEventKind::evicted : BufferEventKind::freed, keeps_buffer);
  if (was_valid && eviction_->revokes_plans()) agenda_.revoke_plans(data, memory);
}

void Memories::unpin(DataId data, MemoryId memory) {
  copies_.edit(data, memory, [](Copy& copy) { --copy.pins; });
  if (copies_.datum(data).is_dead) discard(data);
  const Departure departure = copies_.copy(data, memory).departure;
  if (departure == Departure::awaits_users || (departure != Departure::none && !copies_.is_only_copy(data, memory)))
    depart(data, memory);
}

void Memories::drop(DataId data, MemoryId memory, std::int32_t priority) {
  copies_.edit(data, memory, [](Copy& copy) { copy.is_protected = false; });
  const Copy& copy = copies_.copy(data, memory);
  if (copy.departure != Departure::none || !machine_.evicts(memory)) return;
  drop_priorities_[data] = priority;
  if (copy.allocated) {
    depart(data, memory);
  } else if (copy.requests > 0) {
    set_departure(data, memory, Departure::awaits_users);
  }
}

void Memories::resume_drop(DataId data, MemoryId memory) {
  if (copies_.copy(data, memory).departure == Departure::awaits_write_back) depart(data, memory);
}

// The allocator gets the buffer back as it gets a temporary's.
void Memories::depart(DataId data, MemoryId memory) {
  const Copy& copy = copies_.copy(data, memory);
  const bool is_only_copy = copies_.is_only_copy(data, memory);
  const DatumState& datum = copies_.datum(data);
  const bool is_being_sent = is_only_copy && copy.pins <= datum.transfers && datum.writers == 0 && !datum.is_dead;
  if (copy.pins > 0 && !is_being_sent) {
    set_departure(data, memory, Departure::awaits_users);
  } else if (is_only_copy) {
    set_departure(data, memory, Departure::awaits_write_back);
    departures_.emplace_back(data, memory);
  } else {
    release(data, memory, copy.valid ? BufferEventKind::evicted : BufferEventKind::freed, true);
  }
}

void Memories::set_departure(DataId data, MemoryId memory, Departure departure) {
  Bytes& departing_bytes = states_[memory].departing_bytes;
  if (copies_.copy(data, memory).departure == Departure::awaits_write_back) departing_bytes -= graph_.size_bytes(data);
  if (departure == Departure::awaits_write_back) departing_bytes += graph_.size_bytes(data);
  copies_.edit(data, memory, [&](Copy& copy) { copy.departure = departure; });
}

void Memories::discard(DataId data) {
  copies_.datum(data).is_dead = true;
  for (MemoryId memory = 0; memory < states_.size(); ++memory) {
    const Copy& copy = copies_.copy(data, memory);
    if (copy.allocated && copy.pins == 0) release(data, memory, BufferEventKind::freed, true);
  }
}

bool Memories::drop_spare_copy(DataId data, MemoryId memory) {
  const Copy& copy = copies_.copy(data, memory);
  if (!copy.allocated || copy.protection() != Protection::none || copy.requests > 0 ||
      copies_.is_only_copy(data, memory))
    return false;
  release(data, memory, BufferEventKind::freed, true);
  return true;
}

void Memories::record(BufferEventKind kind, DataId data, MemoryId memory) {
  ledger_.record_buffer({kind, data, memory, clock_.now_s()}, graph_.scenario().graph.datum(graph_.origin(data)).kind,
                        copies_.totals(memory).used_bytes);
}

void Memories::release(DataId data, MemoryId memory, BufferEventKind kind, bool keeps_buffer) {
  cancel_drop(data, memory);
  copies_.edit(data, memory, [](Copy& copy) { copy.allocated = copy.valid = false; });
  record(kind, data, memory);
  allocator_.release(data, memory, graph_.size_bytes(data), keeps_buffer);
}

}  // namespace dagcast
