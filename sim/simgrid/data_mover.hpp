#pragma once

#include <span>
#include <vector>

#include "sim/simgrid/admission.hpp"
#include "sim/simgrid/interconnect.hpp"
#include "sim/simgrid/request_queues.hpp"

namespace dagcast {

/// Brings data to where tasks need them, and keeps the copies coherent. It never calls a worker or a scheduler: it
/// leaves its news in lists, for the engine to deliver once the current call has returned.
class DataMover {
 public:
  /// A worker, or an errand, whose ids follow the workers'.
  using Client = std::uint32_t;

  DataMover(const LiveGraph& graph, CopyTable& copies, Memories& memories, Allocator& allocator, WorkerThreads& threads,
            Fabric& fabric, Clock& clock, Ledger& ledger);

  void prefetch(TaskId task, WorkerId worker);
  /// Pins the data and asks for the missing ones, once the memory admits them. The accesses must outlive the fetch.
  void fetch(const Admission::Claim& claim, NodeId node);
  /// For a task that has been popped.
  void end_prefetches(TaskId task);
  /// Starts reading from disk what the tasks submitted just after this one need.
  void read_ahead_of(TaskId task) {
    if (machine_.disk() != kNoId) read_ahead(task);
  }
  /// If all the data are there and no transfer of one that the task writes is under way, invalidates the other copies
  /// of those and returns true. Otherwise the client is listed in `clients_to_resume()` when it is worth trying again.
  bool try_acquire(std::span<const Access> accesses, Client client, NodeId node);
  void release(std::span<const Access> accesses, NodeId node);
  void discard(DataId data);
  /// Frees the copies on devices that nothing uses or needs.
  void drop_from_devices(DataId data);
  /// Copies the datum to host RAM, or on to its disk, when its link has nothing better to do.
  void write_back_in_background(DataId data);

  /// Starts every request that can start. Returns whether there was anything to look at.
  bool make_progress() {
    const bool is_due = (queues_.has_due_node() || !just_relayed_.empty()) && !is_stopped_;
    if (is_due) serve_due_nodes();
    return is_due;
  }
  /// Drops what has not started, once no task is left.
  void stop() { is_stopped_ = true; }

  std::vector<Client>& clients_to_resume() { return clients_to_resume_; }

  /// See RuntimeView::transfer_s.
  double estimate_transfer_s(DataId data, NodeId node) const;

 private:
  using ChannelId = RequestQueues::ChannelId;
  using RequestId = RequestQueues::RequestId;

  enum class Purpose : std::uint8_t {
    fetch,
    prefetch,
    relay,     // the first hop, to host RAM, between memories without a link
    eviction,  // the write-back of a victim
    cleaning,
    read_ahead,
  };
  enum class State : std::uint8_t { waiting, in_flight, holding, cancelled };

  struct Request {
    Access access;
    NodeId target;
    Purpose purpose;
    Urgency urgency;
    std::int32_t priority;
    Client client = kNoId;  // for an eviction, the victim's memory
    TaskId task = kNoId;    // a prefetch's, while that task is queued
    State state = State::waiting;
    bool is_counted = false;  // in its copy's `requests`
    ChannelId channel = kNoId;
    RequestId next_follower = kNoId;
    RequestId next_of_task = kNoId;
  };

  /// The thread that serves a memory's requests.
  struct Driver {
    double next_pass_at_s = 0;
    bool awaits_pass = false;
    bool is_freeing = false;
  };

  bool needs_transfer(Access access) const {
    return access.needs_value() && copies_.datum(access.data).valid_copies > 0;
  }
  bool is_satisfied(Access access, NodeId node) const {
    const Copy& copy = copies_.copy(access.data, node);
    return needs_transfer(access) ? copy.valid : copy.allocated;
  }
  WorkerId driver_of(ChannelId channel) const { return machine_.nodes()[queues_.driver(channel)].owner; }
  bool is_obsolete(const Request& request) const;
  RouteId quickest_route(DataId data, NodeId target) const;

  RequestId post(Request request);
  void dispatch(RequestId id);
  bool can_start_on(const Request& request, ChannelId channel) const;
  void follow(RequestId id, NodeId node);
  void wake_followers(DataId data, NodeId node);
  void uncount(Request& request);
  void complete(RequestId id);
  void hold(RequestId id);
  void pin_and_request(const Admission::Claim& claim, NodeId node);
  void read_ahead(TaskId task);
  void post_write_backs();

  void serve_due_nodes();
  void serve(NodeId node);
  void end_pause(NodeId node);
  void make_pass(NodeId node);
  bool allocate(const Request& request, ChannelId channel, Urgency urgency);
  bool yields_host_ram(const Request& request) const;
  bool drain(const std::vector<ChannelId>& channels, Urgency urgency);
  void start_transfer(RequestId id, ChannelId channel);
  void on_arrival(RequestId id, double start_s);
  void accept_arrival(RequestId id);
  void continue_freeing(NodeId node);
  void finish_free(NodeId node);
  void note_room(NodeId node);
  void resume_writers();

  const LiveGraph& graph_;
  const Machine& machine_;
  CopyTable& copies_;
  Memories& memories_;
  Allocator& allocator_;
  WorkerThreads& threads_;
  Clock& clock_;
  Ledger& ledger_;
  Interconnect interconnect_;
  RequestQueues queues_;
  Admission admission_;
  SlotPool<Request> requests_;
  IdTable<RequestId> first_prefetch_;  // by task
  IdTable<int> missing_inputs_;        // by client
  std::vector<Driver> drivers_;        // by node
  std::vector<RequestId> awaiting_host_ram_;
  std::vector<Client> waiting_writers_;
  std::vector<Client> clients_to_resume_;
  std::vector<DataId> just_relayed_;  // pinned in host RAM until their next hop has had its chance
  TaskId next_to_read_ahead_ = 0;
  bool pass_has_allocated_ = false;
  bool host_is_short_ = false;
  bool is_stopped_ = false;
};

}  // namespace dagcast
