#include "sim/model/transfers/requests.hpp"

#include <set>
#include <utility>

namespace dagcast {

namespace {

using Purpose = Request::Purpose;
using State = Request::State;

}  // namespace

Request::Id Requests::post(Request request) {
  // Most prefetches find their datum there.
  if (request.purpose == Purpose::prefetch && system_.coherence.is_satisfied(request.access, request.target)) {
    const Request::Id id = requests_.add(request);
    hold(id);
    return id;
  }
  request.is_counted = system_.coherence.needs_transfer(request.access) &&
                       !system_.copies.copy(request.access.data, request.target).valid;
  const bool joins_another = request.is_counted && request.purpose == Purpose::prefetch &&
                             system_.habits.shares_prefetches() &&
                             system_.copies.copy(request.access.data, request.target).requests > 0;
  if (request.is_counted) system_.copies.edit(request.access.data, request.target, [](Copy& copy) { ++copy.requests; });
  const Request::Id id = requests_.add(request);
  if (joins_another) {
    follow(id, request.target);
  } else {
    dispatch(id);
  }
  return id;
}

// Dependencies keep a task's own data from being rewritten or freed under it, but not the runtime's.
bool Requests::is_obsolete(const Request& request) const {
  if (request.purpose == Purpose::fetch || request.purpose == Purpose::prefetch) return false;
  const DatumState& datum = system_.copies.datum(request.access.data);
  return datum.is_dead || datum.writers > 0 || datum.valid_copies == 0;
}

// kNoId if its datum must first come to host RAM.
RequestQueues::ChannelId Requests::channel_for(const Request& request) const {
  if (!system_.coherence.needs_transfer(request.access)) return queues_.local_channel(request.target);
  const RouteId route = system_.coherence.quickest_route(request.access.data, request.target);
  // With a disk the buffer comes first. Else host RAM could fill, time and again, with data that have nowhere to go.
  const bool needs_buffer_first = route == kNoId && system_.machine.disk() != kNoId &&
                                  request.purpose == Purpose::fetch &&
                                  !system_.copies.copy(request.access.data, request.target).allocated;
  return needs_buffer_first ? queues_.local_channel(request.target) : route;
}

void Requests::dispatch(Request::Id id) {
  const Request request = requests_[id];
  const DataId data = request.access.data;
  if (request.state == State::cancelled) {
    requests_.remove(id);
  } else if (is_obsolete(request) || system_.coherence.is_satisfied(request.access, request.target)) {
    complete(id);
  } else if (system_.copies.copy(data, request.target).loading) {
    follow(id, request.target);
  } else if (const RequestQueues::ChannelId channel = channel_for(request); channel != kNoId) {
    queues_.push(channel, request.urgency, request.priority, id);
  } else {
    follow(id, kHostRam);
    post({{data, AccessMode::read}, kHostRam, Purpose::relay, request.urgency, request.priority});
  }
}

// The source is not pinned while a request queues, or a stalled prefetch could deadlock another device. So it may
// have gone since.
bool Requests::can_start_on(const Request& request, RequestQueues::ChannelId channel) const {
  const DataId data = request.access.data;
  if (request.state == State::cancelled || is_obsolete(request) ||
      system_.coherence.is_satisfied(request.access, request.target) ||
      system_.copies.copy(data, request.target).loading) {
    return false;
  }
  return queues_.is_local(channel) || system_.copies.copy(data, system_.machine.routes()[channel].source).valid;
}

Bytes Requests::waiting_bytes(RouteId route) const {
  std::set<DataId> data;
  Bytes bytes = 0;
  queues_.for_each_queued(route, [&](Request::Id id) {
    const Request& request = requests_[id];
    if (can_start_on(request, route) && data.insert(request.access.data).second)
      bytes += system_.graph.size_bytes(request.access.data);
  });
  return bytes;
}

void Requests::follow(Request::Id id, MemoryId memory) {
  requests_[id].next_follower = std::exchange(system_.copies.followers(requests_[id].access.data, memory), id);
}

void Requests::wake_followers(DataId data, MemoryId memory) {
  Request::Id oldest = kNoId;
  for (Request::Id id = std::exchange(system_.copies.followers(data, memory), kNoId); id != kNoId;) {
    const Request::Id next = std::exchange(requests_[id].next_follower, oldest);
    oldest = std::exchange(id, next);
  }
  while (oldest != kNoId) dispatch(std::exchange(oldest, requests_[oldest].next_follower));
}

void Requests::uncount(Request& request) {
  if (!std::exchange(request.is_counted, false)) return;
  system_.copies.edit(request.access.data, request.target, [](Copy& copy) { --copy.requests; });
}

void Requests::complete(Request::Id id) {
  uncount(requests_[id]);
  const Request request = requests_[id];
  if (request.task != kNoId) {
    hold(id);
    return;
  }
  requests_.remove(id);
  if (request.purpose == Purpose::fetch && --missing_inputs_[request.client] == 0) {
    agenda_.resume(request.client);
  } else if (request.purpose == Purpose::relay) {
    if (system_.machine.disk() != kNoId && system_.copies.copy(request.access.data, kHostRam).valid) {
      system_.copies.edit(request.access.data, kHostRam, [](Copy& copy) { ++copy.pins; });
      just_relayed_.push_back(request.access.data);
    }
    wake_followers(request.access.data, kHostRam);
  } else if (request.purpose == Purpose::eviction) {
    const MemoryId memory = request.client;
    system_.memories.finish_write_back(request.access.data, memory);
    memory == kHostRam ? note_room(memory) : resume_device(memory);
    system_.coherence.resume_writers();
  } else if (request.purpose == Purpose::departure) {
    system_.memories.resume_drop(request.access.data, request.client);
    note_room(request.client);
  }
}

void Requests::hold(Request::Id id) {
  Request& request = requests_[id];
  const DataId data = request.access.data;
  request.state = State::holding;
  system_.copies.edit(data, request.target, [](Copy& copy) { ++copy.holds; });
  if (request.access.mode != AccessMode::read && system_.copies.copy(data, request.target).valid &&
      system_.copies.datum(data).transfers == 0 && system_.habits.prefetch_takes_ownership()) {
    system_.copies.make_owner(data, request.target);
  }
}

void Requests::end_transfer(Request::Id id) {
  const DataId data = requests_[id].access.data;
  const Route& route = system_.machine.routes()[requests_[id].channel];
  system_.coherence.end_transfer(data, route);
  for (const MemoryId end : {route.source, route.target}) {
    system_.memories.unpin(data, end);
    note_room(end);
  }
  complete(id);
  wake_followers(data, route.target);
}

// A request that is queued or follows another stays in its list, and is dropped when its turn comes.
void Requests::end_prefetch(Request::Id id) {
  Request& request = requests_[id];
  const MemoryId target = request.target;
  if (request.state == State::holding) {
    if (!system_.habits.keeps_hold(request.access))
      system_.copies.edit(request.access.data, target, [](Copy& copy) { --copy.holds; });
    requests_.remove(id);
  } else if (request.state == State::waiting) {
    uncount(request);
    request.state = State::cancelled;
  } else {
    request.task = kNoId;
  }
  note_room(target);
}

// Write-backs wait for room in host RAM in the queues of their devices.
void Requests::end_host_shortage() {
  host_is_short_ = false;
  threads_.set_host_state(false);
  for (const Request::Id id : std::exchange(awaiting_host_ram_, {})) dispatch(id);
  for (MemoryId device = 1; device < system_.copies.memory_count(); ++device) queues_.revisit(device);
}

void Requests::resume_device(MemoryId memory) {
  threads_.set_device_state(memory, false, system_.memories.is_blocked(memory));
  if (system_.allocator.has_pending_free(memory)) {
    system_.allocator.start_pending_free(memory, [this, memory] { resume_device(memory); });
    return;
  }
  queues_.revisit(memory);
  agenda_.resume(system_.machine.nodes()[memory].owner);
}

void Requests::unpin_relayed_data() {
  for (const DataId data : std::exchange(just_relayed_, {})) system_.memories.unpin(data, kHostRam);
  note_room(kHostRam);
}

}  // namespace dagcast
