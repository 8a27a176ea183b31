#include "sim/simgrid/data_mover.hpp"

#include <limits>

namespace dagcast {

DataMover::DataMover(const LiveGraph& graph, CopyTable& copies, Memories& memories, Allocator& allocator,
                     WorkerThreads& threads, Fabric& fabric, Clock& clock, Ledger& ledger)
    : graph_(graph),
      machine_(graph.scenario().machine),
      copies_(copies),
      memories_(memories),
      allocator_(allocator),
      threads_(threads),
      clock_(clock),
      ledger_(ledger),
      interconnect_(machine_, fabric, clock, [this](RequestId id, double start_s) { on_arrival(id, start_s); }),
      queues_(machine_),
      admission_(graph),
      first_prefetch_(graph.task_count(), kNoId),
      missing_inputs_(machine_.workers().size()),
      drivers_(machine_.nodes().size()) {}

void DataMover::prefetch(TaskId task, WorkerId worker) {
  const NodeId node = machine_.workers()[worker].node;
  for (const Access access : graph_.accesses(task)) {
    if (access.mode == AccessMode::reduce) continue;
    if (copies_.copy(access.data, node).valid && machine_.runtime().prefetch_refreshes_recency)
      copies_.touch(access.data, node);
    first_prefetch_[task] = post({.access = access,
                                  .target = node,
                                  .purpose = Purpose::prefetch,
                                  .urgency = Urgency::prefetch,
                                  .priority = graph_.priority(task),
                                  .client = worker,
                                  .task = task,
                                  .next_of_task = first_prefetch_[task]});
  }
}

void DataMover::fetch(const Admission::Claim& claim, NodeId node) {
  if (admission_.guards(node) && !admission_.admit(node, claim)) {
    missing_inputs_[claim.client] = 1;
  } else {
    pin_and_request(claim, node);
  }
}

void DataMover::pin_and_request(const Admission::Claim& claim, NodeId node) {
  for (const Access access : claim.accesses) {
    copies_.edit(access.data, node, [](Copy& copy) { ++copy.pins; });
    if (is_satisfied(access, node)) {
      copies_.touch(access.data, node);
      continue;
    }
    ++missing_inputs_[claim.client];
    post({access, node, Purpose::fetch, Urgency::fetch, claim.priority, claim.client});
  }
}

void DataMover::read_ahead(TaskId task) {
  const TaskGraph& fixed = graph_.scenario().graph;
  if (task >= fixed.task_count()) return;
  const std::size_t end =
      std::min<std::size_t>(fixed.task_count(), std::size_t{task} + 1 + machine_.platform().disk->read_ahead_tasks);
  for (TaskId& next = next_to_read_ahead_ = std::max(next_to_read_ahead_, task + 1); next < end; ++next) {
    for (const Access access : fixed.accesses(next)) {
      if (access.needs_value() && copies_.is_only_copy(access.data, machine_.disk()) &&
          copies_.copy(access.data, kHostNode).requests == 0)
        post({{access.data, AccessMode::read},
              kHostNode,
              Purpose::read_ahead,
              Urgency::prefetch,
              graph_.priority(next)});
    }
  }
}

// A request that is queued or follows another stays in its list, and is dropped when its turn comes.
void DataMover::end_prefetches(TaskId task) {
  for (RequestId id = std::exchange(first_prefetch_[task], kNoId); id != kNoId; id = requests_[id].next_of_task) {
    Request& request = requests_[id];
    if (request.state == State::holding) {
      if (request.access.needs_value() || !machine_.runtime().prefetched_outputs_stay_held) {
        copies_.edit(request.access.data, request.target, [](Copy& copy) { --copy.holds; });
      }
      requests_.remove(id);
    } else if (request.state == State::waiting) {
      uncount(request);
      request.state = State::cancelled;
    } else {
      request.task = kNoId;
    }
    note_room(request.target);
  }
}

bool DataMover::try_acquire(std::span<const Access> accesses, Client client, NodeId node) {
  if (missing_inputs_[client] > 0) return false;
  for (const Access access : accesses) {
    if (access.mode == AccessMode::read || copies_.datum(access.data).transfers == 0) continue;
    if (std::ranges::find(waiting_writers_, client) == waiting_writers_.end()) waiting_writers_.push_back(client);
    return false;
  }
  for (const Access access : accesses) {
    if (access.mode == AccessMode::read) continue;
    copies_.make_owner(access.data, node);
    ++copies_.datum(access.data).writers;
  }
  memories_.begin_kernel(node);
  return true;
}

void DataMover::resume_writers() {
  clients_to_resume_.insert(clients_to_resume_.end(), waiting_writers_.begin(), waiting_writers_.end());
  waiting_writers_.clear();
}

void DataMover::release(std::span<const Access> accesses, NodeId node) {
  for (const Access access : accesses) {
    if (access.mode != AccessMode::read) --copies_.datum(access.data).writers;
    memories_.unpin(access.data, node);
  }
  memories_.end_kernel(node);
  note_room(node);
  if (!admission_.guards(node)) return;
  admission_.release(node, accesses);
  while (const auto claim = admission_.next(node)) {
    missing_inputs_[claim->client] = 0;
    pin_and_request(*claim, node);
    clients_to_resume_.push_back(claim->client);
  }
}

void DataMover::discard(DataId data) {
  for (NodeId node = 0; node < copies_.node_count(); ++node) {
    if (copies_.copy(data, node).allocated) note_room(node);
  }
  memories_.discard(data);
}

void DataMover::drop_from_devices(DataId data) {
  for (NodeId node = 0; node < copies_.node_count(); ++node) {
    if (machine_.nodes()[node].kind == MemoryKind::device && memories_.drop_spare_copy(data, node)) note_room(node);
  }
}

// Write-backs wait for room in host RAM in the queues of their devices.
void DataMover::note_room(NodeId node) {
  queues_.revisit(node);
  if (node != kHostNode || !std::exchange(host_is_short_, false)) return;
  threads_.set_host_state(false);
  for (const RequestId id : std::exchange(awaiting_host_ram_, {})) dispatch(id);
  for (NodeId device = 1; device < copies_.node_count(); ++device) queues_.revisit(device);
}

void DataMover::write_back_in_background(DataId data) {
  post({{data, AccessMode::read},
        machine_.disk() == kNoId ? kHostNode : machine_.disk(),
        Purpose::cleaning,
        Urgency::background,
        0});
}

// Load is ignored, and the lowest node wins a tie.
RouteId DataMover::quickest_route(DataId data, NodeId target) const {
  const Bytes bytes = graph_.size_bytes(data);
  RouteId best = kNoId;
  double best_s = std::numeric_limits<double>::infinity();
  std::uint32_t unseen_copies = copies_.datum(data).valid_copies;
  for (NodeId source = 0; unseen_copies > 0; ++source) {
    if (!copies_.copy(data, source).valid) continue;
    --unseen_copies;
    const RouteId route = machine_.direct_route(source, target);
    if (route == kNoId) continue;
    const double time_s = machine_.routes()[route].estimate_s(bytes);
    if (time_s < best_s) std::tie(best, best_s) = std::pair(route, time_s);
  }
  return best;
}

double DataMover::estimate_transfer_s(DataId data, NodeId node) const {
  const Copy& copy = copies_.copy(data, node);
  if (copy.valid || copy.requests > 0 || copies_.datum(data).valid_copies == 0) return 0;
  const Bytes bytes = graph_.size_bytes(data);
  if (bytes == 0) return 0;
  const RouteId direct = quickest_route(data, node);
  if (direct != kNoId) return machine_.routes()[direct].estimate_s(bytes);
  return machine_.estimate_transfer_s(machine_.routes()[quickest_route(data, kHostNode)].source, node, bytes);
}

DataMover::RequestId DataMover::post(Request request) {
  request.is_counted = needs_transfer(request.access) && !copies_.copy(request.access.data, request.target).valid;
  const bool joins_another = request.is_counted && request.purpose == Purpose::prefetch &&
                             machine_.runtime().prefetches_share_requests &&
                             copies_.copy(request.access.data, request.target).requests > 0;
  if (request.is_counted) copies_.edit(request.access.data, request.target, [](Copy& copy) { ++copy.requests; });
  const RequestId id = requests_.add(request);
  if (joins_another) {
    follow(id, request.target);
  } else {
    dispatch(id);
  }
  return id;
}

// Dependencies keep a task's own data from being rewritten or freed under it, but not the runtime's.
bool DataMover::is_obsolete(const Request& request) const {
  if (request.purpose == Purpose::fetch || request.purpose == Purpose::prefetch) return false;
  const DatumState& datum = copies_.datum(request.access.data);
  return datum.is_dead || datum.writers > 0 || datum.valid_copies == 0;
}

// Completes the request, or finds it the place to wait in.
void DataMover::dispatch(RequestId id) {
  const Request request = requests_[id];
  const DataId data = request.access.data;
  if (request.state == State::cancelled) {
    requests_.remove(id);
  } else if (is_obsolete(request) || is_satisfied(request.access, request.target)) {
    complete(id);
  } else if (copies_.copy(data, request.target).loading) {
    follow(id, request.target);
  } else if (!needs_transfer(request.access)) {
    queues_.push(queues_.local_channel(request.target), request.urgency, request.priority, id);
  } else if (const RouteId route = quickest_route(data, request.target); route != kNoId) {
    queues_.push(route, request.urgency, request.priority, id);
  } else if (machine_.disk() != kNoId && request.purpose == Purpose::fetch &&
             !copies_.copy(data, request.target).allocated) {
    // The buffer comes first. Else host RAM could fill, time and again, with data that have nowhere to go.
    queues_.push(queues_.local_channel(request.target), request.urgency, request.priority, id);
  } else {
    follow(id, kHostNode);
    post({{data, AccessMode::read}, kHostNode, Purpose::relay, request.urgency, request.priority});
  }
}

// The source is not pinned while a request queues, or a stalled prefetch could deadlock another device. So it may
// have gone since.
bool DataMover::can_start_on(const Request& request, ChannelId channel) const {
  const DataId data = request.access.data;
  if (request.state == State::cancelled || is_obsolete(request) || is_satisfied(request.access, request.target) ||
      copies_.copy(data, request.target).loading) {
    return false;
  }
  return queues_.is_local(channel) || copies_.copy(data, machine_.routes()[channel].source).valid;
}

void DataMover::follow(RequestId id, NodeId node) {
  requests_[id].next_follower = std::exchange(copies_.followers(requests_[id].access.data, node), id);
}

void DataMover::wake_followers(DataId data, NodeId node) {
  RequestId oldest = kNoId;
  for (RequestId id = std::exchange(copies_.followers(data, node), kNoId); id != kNoId;) {
    const RequestId next = std::exchange(requests_[id].next_follower, oldest);
    oldest = std::exchange(id, next);
  }
  while (oldest != kNoId) dispatch(std::exchange(oldest, requests_[oldest].next_follower));
}

void DataMover::uncount(Request& request) {
  if (!std::exchange(request.is_counted, false)) return;
  copies_.edit(request.access.data, request.target, [](Copy& copy) { --copy.requests; });
}

void DataMover::complete(RequestId id) {
  uncount(requests_[id]);
  const Request request = requests_[id];
  if (request.task != kNoId) {
    hold(id);
    return;
  }
  requests_.remove(id);
  if (request.purpose == Purpose::fetch && --missing_inputs_[request.client] == 0) {
    clients_to_resume_.push_back(request.client);
  } else if (request.purpose == Purpose::relay) {
    if (machine_.disk() != kNoId && copies_.copy(request.access.data, kHostNode).valid) {
      copies_.edit(request.access.data, kHostNode, [](Copy& copy) { ++copy.pins; });
      just_relayed_.push_back(request.access.data);
    }
    wake_followers(request.access.data, kHostNode);
  } else if (request.purpose == Purpose::eviction) {
    const NodeId node = request.client;
    memories_.finish_write_back(request.access.data, node);
    node == kHostNode ? note_room(node) : continue_freeing(node);
    resume_writers();
  }
}

void DataMover::hold(RequestId id) {
  Request& request = requests_[id];
  const DataId data = request.access.data;
  request.state = State::holding;
  copies_.edit(data, request.target, [](Copy& copy) { ++copy.holds; });
  if (machine_.runtime().prefetch_takes_ownership && request.access.mode != AccessMode::read &&
      copies_.copy(data, request.target).valid && copies_.datum(data).transfers == 0) {
    copies_.make_owner(data, request.target);
  }
}

void DataMover::serve_due_nodes() {
  for (NodeId node = queues_.take_due_node(); node != kNoId; node = queues_.take_due_node()) serve(node);
  if (just_relayed_.empty()) return;
  for (const DataId data : std::exchange(just_relayed_, {})) memories_.unpin(data, kHostNode);
  note_room(kHostNode);
}

// An allocation takes long. After a pass that made one, the device's thread first sees to its tasks.
void DataMover::serve(NodeId node) {
  Driver& driver = drivers_[node];
  if (driver.next_pass_at_s > clock_.now_s()) {
    if (!std::exchange(driver.awaits_pass, true))
      clock_.call_at<&DataMover::end_pause>(driver.next_pass_at_s, this, node);
    return;
  }
  pass_has_allocated_ = false;
  make_pass(node);
  if (!pass_has_allocated_) return;
  driver.next_pass_at_s = threads_.free_at_s(machine_.nodes()[node].owner) + 2 * machine_.runtime().poll_overhead_s;
  queues_.revisit(node);
}

void DataMover::end_pause(NodeId node) {
  drivers_[node].awaits_pass = false;
  queues_.revisit(node);
}

// A fetch that finds no room holds back the prefetches, which would take the room that it waits for.
void DataMover::make_pass(NodeId node) {
  const bool has_room = !memories_.is_blocked(node) && drain(queues_.incoming(node), Urgency::fetch);
  if (has_room) drain(queues_.incoming(node), Urgency::prefetch);
  if (node != kHostNode) threads_.set_device_state(node, !has_room, memories_.is_blocked(node));
  if (node == machine_.disk()) drain(queues_.incoming(node), Urgency::background);
  post_write_backs();
  if (allocator_.pending_frees(node) > 0) {
    continue_freeing(node);
    return;
  }
  for (const Urgency urgency : {Urgency::fetch, Urgency::prefetch, Urgency::background}) {
    if (!drain(queues_.outgoing(node), urgency)) break;
  }
  post_write_backs();
}

void DataMover::post_write_backs() {
  for (const Memories::Location victim : memories_.write_backs()) {
    post({{victim.data, AccessMode::read},
          victim.node == kHostNode ? machine_.disk() : kHostNode,
          Purpose::eviction,
          Urgency::fetch,
          0,
          victim.node});
  }
  memories_.write_backs().clear();
}

// Starts the next free that waits for the machine's transfers, or lets the node's worker go on if there is none.
void DataMover::continue_freeing(NodeId node) {
  threads_.set_device_state(node, false, memories_.is_blocked(node));
  if (allocator_.pending_frees(node) == 0) {
    queues_.revisit(node);
    clients_to_resume_.push_back(machine_.nodes()[node].owner);
  } else if (!std::exchange(drivers_[node].is_freeing, true)) {
    clock_.call_at<&DataMover::finish_free>(allocator_.begin_pending_free(node), this, node);
  }
}

void DataMover::finish_free(NodeId node) {
  interconnect_.after_current_transfers([this, node] {
    drivers_[node].is_freeing = false;
    allocator_.end_pending_free(node);
    continue_freeing(node);
  });
}

// No device drives a buffer in host RAM that needs no transfer, so the worker that wants it pays.
bool DataMover::allocate(const Request& request, ChannelId channel, Urgency urgency) {
  if (copies_.copy(request.access.data, request.target).allocated) return true;
  const WorkerId driver = driver_of(channel);
  const WorkerId payer = driver != kNoId ? driver : request.client;
  const double free_at_s = threads_.free_at_s(payer);
  const bool has_buffer = memories_.allocate(request.access.data, request.target, urgency, payer);
  pass_has_allocated_ |= payer == driver && threads_.free_at_s(payer) > free_at_s;
  if (has_buffer || request.target != kHostNode) return has_buffer;
  host_is_short_ = true;
  if (urgency == Urgency::fetch) threads_.set_host_state(true);
  return false;
}

// Tasks that are admitted to host RAM may hold all of it. A write-back or a relay must then let their fetches pass, or
// they would never end and make room for it.
bool DataMover::yields_host_ram(const Request& request) const {
  return request.target == kHostNode && request.urgency == Urgency::fetch && request.purpose != Purpose::fetch &&
         machine_.disk() != kNoId && !memories_.is_writing_back(kHostNode);
}

// False if it stopped for lack of room.
bool DataMover::drain(const std::vector<ChannelId>& channels, Urgency urgency) {
  for (const ChannelId channel : channels) {
    int started = 0;
    for (RequestId id = queues_.next(channel, urgency); id != kNoId; id = queues_.next(channel, urgency)) {
      if (started++ >= RequestQueues::most_at_once(urgency) && pass_has_allocated_) break;
      const Request& request = requests_[id];
      const bool can_start = can_start_on(request, channel);
      if (can_start && !allocate(request, channel, urgency)) {
        if (!yields_host_ram(request)) return false;
        queues_.pop(channel, urgency);
        awaiting_host_ram_.push_back(id);
        continue;
      }
      queues_.pop(channel, urgency);
      if (can_start && !queues_.is_local(channel)) {
        start_transfer(id, channel);
      } else {
        dispatch(id);
      }
    }
  }
  return true;
}

void DataMover::start_transfer(RequestId id, ChannelId channel) {
  Request& request = requests_[id];
  const DataId data = request.access.data;
  request.state = State::in_flight;
  request.channel = channel;
  copies_.edit(data, machine_.routes()[channel].source, [](Copy& source) { ++source.pins; });
  copies_.edit(data, request.target, [](Copy& target) {
    ++target.pins;
    target.loading = true;
  });
  ++copies_.datum(data).transfers;
  queues_.count_in_flight(channel, +1);
  for (const NodeId end : {machine_.routes()[channel].source, request.target}) memories_.count_activity(end, +1);
  interconnect_.send(
      channel, graph_.size_bytes(data),
      threads_.spend(driver_of(channel), OverheadCause::transfer, machine_.runtime().transfer_overhead_s), id);
}

void DataMover::on_arrival(RequestId id, double start_s) {
  const DataId data = requests_[id].access.data;
  const Route& route = machine_.routes()[requests_[id].channel];
  ledger_.record_transfer({data, route.source, route.target, graph_.size_bytes(data), start_s, clock_.now_s()});
  accept_arrival(id);
}

// A copy is valid only once the thread that issued it has had time to notice.
void DataMover::accept_arrival(RequestId id) {
  const DataId data = requests_[id].access.data;
  const ChannelId channel = requests_[id].channel;
  const Route& route = machine_.routes()[channel];
  if (const double free_at_s = threads_.free_at_s(driver_of(channel)); free_at_s > clock_.now_s()) {
    clock_.call_at<&DataMover::accept_arrival>(free_at_s, this, id);
    return;
  }
  queues_.count_in_flight(channel, -1);
  copies_.edit(data, route.target, [](Copy& target) {
    target.loading = false;
    target.valid = true;
  });
  if (--copies_.datum(data).transfers == 0) resume_writers();
  for (const NodeId end : {route.source, route.target}) {
    memories_.count_activity(end, -1);
    memories_.unpin(data, end);
    note_room(end);
  }
  complete(id);
  wake_followers(data, route.target);
}

}  // namespace dagcast
