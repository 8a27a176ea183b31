#pragma once

#include <vector>

#include "sim/model/transfers/memory_links.hpp"
#include "sim/model/transfers/requests.hpp"

namespace dagcast {

/// The threads that serve the memories' queues, and their timing: they get a request its buffer, issue its transfer and
/// notice its arrival, each when the thread is free.
class Driver {
 public:
  Driver(const MemorySystem& system, Requests& requests, RequestQueues& queues, MemoryLinks& links,
         WorkerThreads& threads, Clock& clock, Ledger& ledger)
      : system_(system),
        requests_(requests),
        queues_(queues),
        links_(links),
        threads_(threads),
        clock_(clock),
        ledger_(ledger),
        passes_(system.machine.nodes().size()) {}

  /// Starts every request that can start. Returns whether there was anything to look at.
  bool start_requests() {
    const bool is_due =
        (queues_.has_due_memory() || requests_.has_relayed_data() || system_.memories.has_departures()) && !is_stopped_;
    if (is_due) serve_due_memories();
    return is_due;
  }
  /// For the links, when a request's transfer ends.
  void on_arrival(Request::Id id, double start_s);
  /// Drops what has not started, once no task is left.
  void stop() { is_stopped_ = true; }

 private:
  using ChannelId = RequestQueues::ChannelId;

  /// A thread's next look at its memory's queues.
  struct Pass {
    double earliest_s = 0;
    bool is_awaited = false;
  };

  WorkerId thread_of(ChannelId channel) const { return system_.machine.nodes()[queues_.driver(channel)].owner; }
  MemoryId beneath(MemoryId memory) const { return memory == kHostRam ? system_.machine.disk() : kHostRam; }
  void serve_due_memories();
  void serve(MemoryId memory);
  void end_wait(MemoryId memory);
  void make_pass(MemoryId memory);
  void post_write_backs();
  bool allocate(const Request& request, ChannelId channel, Urgency urgency);
  bool yields_host_ram(const Request& request) const;
  /// False if it stopped for lack of room.
  bool drain(MemoryId memory, const std::vector<ChannelId>& channels, Urgency urgency) {
    return !queues_.has_queued(memory, urgency) || std::ranges::all_of(channels, [&](ChannelId channel) {
      return queues_.next(channel, urgency) == kNoId || drain_channel(channel, urgency);
    });
  }
  bool drain_channel(ChannelId channel, Urgency urgency);
  void start_transfer(Request::Id id, ChannelId channel);
  double stride_gaps_s(DataId data, const Route& route) const;
  void accept_arrival(Request::Id id);

  MemorySystem system_;
  Requests& requests_;
  RequestQueues& queues_;
  MemoryLinks& links_;
  WorkerThreads& threads_;
  Clock& clock_;
  Ledger& ledger_;
  std::vector<Pass> passes_;  // by memory
  bool pass_has_allocated_ = false;
  bool is_stopped_ = false;
};

}  // namespace dagcast
