#include "sim/model/transfers/driver.hpp"

#include <utility>

namespace dagcast {

void Driver::serve_due_memories() {
  system_.memories.hand_over_departures([this](DataId data, MemoryId memory, std::int32_t priority) {
    requests_.post(
        {{data, AccessMode::read}, beneath(memory), Request::Purpose::departure, Urgency::prefetch, priority, memory});
  });
  for (MemoryId memory = queues_.take_due_memory(); memory != kNoId; memory = queues_.take_due_memory()) serve(memory);
  if (requests_.has_relayed_data()) requests_.unpin_relayed_data();
}

void Driver::serve(MemoryId memory) {
  Pass& pass = passes_[memory];
  if (pass.earliest_s > clock_.now_s()) {
    if (!std::exchange(pass.is_awaited, true)) clock_.call_at<&Driver::end_wait>(pass.earliest_s, this, memory);
    return;
  }
  pass_has_allocated_ = false;
  make_pass(memory);
  if (!pass_has_allocated_) return;
  pass.earliest_s = system_.habits.next_pass_s(threads_.free_at_s(system_.machine.nodes()[memory].owner));
  queues_.revisit(memory);
}

void Driver::end_wait(MemoryId memory) {
  passes_[memory].is_awaited = false;
  queues_.revisit(memory);
}

// A fetch that finds no room holds back the prefetches, which would take the room that it waits for.
void Driver::make_pass(MemoryId memory) {
  const bool has_room = !system_.memories.is_blocked(memory) && drain(memory, queues_.incoming(memory), Urgency::fetch);
  if (has_room) drain(memory, queues_.incoming(memory), Urgency::prefetch);
  if (memory != kHostRam) threads_.set_device_state(memory, !has_room, system_.memories.is_blocked(memory));
  if (memory == system_.machine.disk()) drain(memory, queues_.incoming(memory), Urgency::background);
  post_write_backs();
  if (system_.allocator.has_pending_free(memory)) {
    requests_.resume_device(memory);
    return;
  }
  for (const Urgency urgency : {Urgency::fetch, Urgency::prefetch, Urgency::background}) {
    if (!drain(memory, queues_.outgoing(memory), urgency)) break;
  }
  post_write_backs();
}

void Driver::post_write_backs() {
  system_.memories.hand_over_victims([this](DataId data, MemoryId memory) {
    requests_.post({{data, AccessMode::read}, beneath(memory), Request::Purpose::eviction, Urgency::fetch, 0, memory});
  });
}

// No device drives a buffer in host RAM that needs no transfer, so the worker that wants it pays.
bool Driver::allocate(const Request& request, ChannelId channel, Urgency urgency) {
  if (system_.copies.copy(request.access.data, request.target).allocated) return true;
  const WorkerId driver = thread_of(channel);
  const WorkerId payer = driver != kNoId ? driver : request.client;
  const double free_at_s = threads_.free_at_s(payer);
  const bool has_buffer = system_.memories.allocate(request.access.data, request.target, urgency, payer);
  pass_has_allocated_ |= payer == driver && threads_.free_at_s(payer) > free_at_s;
  if (has_buffer || request.target != kHostRam) return has_buffer;
  requests_.note_host_shortage();
  if (urgency == Urgency::fetch) threads_.set_host_state(true);
  return false;
}

// Tasks that are admitted to host RAM may hold all of it. A write-back or a relay must then let their fetches pass, or
// they would never end and make room for it.
bool Driver::yields_host_ram(const Request& request) const {
  return request.target == kHostRam && request.urgency == Urgency::fetch &&
         request.purpose != Request::Purpose::fetch && system_.machine.disk() != kNoId &&
         !system_.memories.is_writing_back(kHostRam);
}

bool Driver::drain_channel(ChannelId channel, Urgency urgency) {
  int started = 0;
  for (Request::Id id = queues_.next(channel, urgency); id != kNoId; id = queues_.next(channel, urgency)) {
    if (started++ >= RequestQueues::most_at_once(urgency) && pass_has_allocated_) break;
    const Request& request = requests_[id];
    const bool can_start = requests_.can_start_on(request, channel);
    if (can_start && !allocate(request, channel, urgency)) {
      if (!yields_host_ram(request)) return false;
      queues_.pop(channel, urgency);
      requests_.await_host_ram(id);
      continue;
    }
    queues_.pop(channel, urgency);
    if (can_start && !queues_.is_local(channel)) {
      start_transfer(id, channel);
    } else {
      requests_.dispatch(id);
    }
  }
  return true;
}

void Driver::start_transfer(Request::Id id, ChannelId channel) {
  Request& request = requests_[id];
  const DataId data = request.access.data;
  request.state = Request::State::in_flight;
  request.channel = channel;
  system_.coherence.begin_transfer(data, system_.machine.routes()[channel]);
  queues_.count_in_flight(channel, +1);
  const bool is_workerless =
      request.purpose == Request::Purpose::fetch && request.client >= system_.machine.workers().size();
  links_.send(
      channel, system_.graph.size_bytes(data),
      threads_.spend(thread_of(channel), OverheadCause::transfer, system_.machine.runtime().transfer_overhead_s), id,
      is_workerless, stride_gaps_s(data, system_.machine.routes()[channel]));
}

// Only host RAM holds the matrix that a tile is cut from. A GPU pays for each of its 64 KiB pages that the rows touch.
double Driver::stride_gaps_s(DataId data, const Route& route) const {
  constexpr double kPageBytes = 64 << 10;
  const double page_s = system_.machine.runtime().strided_page_overhead_s;
  const auto [low, high] = std::minmax(route.source, route.target);
  if (page_s == 0 || low != kHostRam || high == system_.machine.disk()) return 0;
  const Stride stride = system_.graph.stride(data);
  return page_s * stride.rows * std::min(1.0, stride.pitch_bytes / kPageBytes);
}

void Driver::on_arrival(Request::Id id, double start_s) {
  const DataId data = requests_[id].access.data;
  const Route& route = system_.machine.routes()[requests_[id].channel];
  ledger_.record_transfer({data, route.source, route.target, system_.graph.size_bytes(data), start_s, clock_.now_s()},
                          system_.graph.origin(data));
  accept_arrival(id);
}

// A copy is valid only once the thread that issued it has had time to notice.
void Driver::accept_arrival(Request::Id id) {
  const ChannelId channel = requests_[id].channel;
  if (const double free_at_s = threads_.free_at_s(thread_of(channel)); free_at_s > clock_.now_s()) {
    clock_.call_at<&Driver::accept_arrival>(free_at_s, this, id);
    return;
  }
  queues_.count_in_flight(channel, -1);
  requests_.end_transfer(id);
}

}  // namespace dagcast
