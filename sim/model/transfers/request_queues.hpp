#pragma once

#include <algorithm>
#include <array>
#include <queue>
#include <vector>

#include "sim/model/memory/driver_habits.hpp"

namespace dagcast {

/// Data requests that have not started. Each direction between two memories is a channel, with the route's id; each
/// memory has one more, for requests that need a buffer but no transfer. A channel is driven by its device, the
/// target if both ends are devices.
class RequestQueues {
 public:
  using ChannelId = std::uint32_t;
  using RequestId = std::uint32_t;

  explicit RequestQueues(const Machine& machine)
      : route_count_(static_cast<ChannelId>(machine.routes().size())), states_(machine.nodes().size()) {
    for (const Route& route : machine.routes()) {
      const MemoryId driver = route.target == kHostRam ? route.source : route.target;
      (route.target == kHostRam ? states_[driver].outgoing : states_[driver].incoming)
          .push_back(static_cast<ChannelId>(channels_.size()));
      channels_.push_back({driver});
    }
    for (MemoryId memory = 0; memory < states_.size(); ++memory) {
      channels_.push_back({memory});
      states_[memory].incoming.push_back(local_channel(memory));
      std::ranges::sort(states_[memory].incoming, {},
                        [&](ChannelId id) { return is_local(id) ? memory : machine.routes()[id].source; });
    }
  }

  ChannelId local_channel(MemoryId memory) const { return route_count_ + memory; }
  bool is_local(ChannelId channel) const { return channel >= route_count_; }
  MemoryId driver(ChannelId channel) const { return channels_[channel].driver; }
  const std::vector<ChannelId>& incoming(MemoryId memory) const { return states_[memory].incoming; }
  const std::vector<ChannelId>& outgoing(MemoryId memory) const { return states_[memory].outgoing; }

  void push(ChannelId channel, Urgency urgency, std::int32_t priority, RequestId request) {
    channels_[channel].queues[static_cast<int>(urgency)].push({priority, request, arrivals_++});
    ++states_[driver(channel)].queued_by_urgency[static_cast<int>(urgency)];
    revisit(driver(channel));
  }

  /// The highest priority, then the oldest; kNoId if there is none or the channel is too busy for this urgency.
  RequestId next(ChannelId id, Urgency urgency) const {
    const Channel& channel = channels_[id];
    const auto& queue = channel.queues[static_cast<int>(urgency)];
    return queue.empty() || channel.in_flight >= kMostInFlight[static_cast<int>(urgency)] ? kNoId : queue.top().request;
  }

  /// In any channel that the memory drives.
  bool has_queued(MemoryId memory, Urgency urgency) const {
    return states_[memory].queued_by_urgency[static_cast<int>(urgency)] > 0;
  }

  /// How many a channel may start at one go.
  static int most_at_once(Urgency urgency) { return kMostInFlight[static_cast<int>(urgency)]; }

  void pop(ChannelId channel, Urgency urgency) {
    channels_[channel].queues[static_cast<int>(urgency)].pop();
    --states_[driver(channel)].queued_by_urgency[static_cast<int>(urgency)];
  }

  template <class Visitor>
  void for_each_queued(ChannelId channel, Visitor visit) const {
    for (const Queue& queue : channels_[channel].queues) {
      for (const Entry& entry : queue.entries()) visit(entry.request);
    }
  }

  void count_in_flight(ChannelId channel, int change) { channels_[channel].in_flight += change; }

  /// Something changed that may let the memory's requests start.
  void revisit(MemoryId memory) {
    const auto [fetches, prefetches, others] = states_[memory].queued_by_urgency;
    if (fetches + prefetches + others > 0 && !std::exchange(states_[memory].is_due, true)) due_.push_back(memory);
  }

  bool has_due_memory() const { return !due_.empty(); }
  /// kNoId when no memory is left to revisit.
  MemoryId take_due_memory() {
    if (next_due_ == due_.size()) {
      due_.clear();
      next_due_ = 0;
      return kNoId;
    }
    states_[due_[next_due_]].is_due = false;
    return due_[next_due_++];
  }

 private:
  // An issued transfer cannot be overtaken, so the less urgent kinds may issue fewer. These are StarPU's limits.
  static constexpr std::array kMostInFlight{5, 2, 1};

  struct Entry {
    std::int32_t priority;
    RequestId request;
    std::uint64_t arrival;

    bool operator<(const Entry& other) const {
      return priority != other.priority ? priority < other.priority : arrival > other.arrival;
    }
  };
  struct Queue : std::priority_queue<Entry> {
    const std::vector<Entry>& entries() const { return c; }
  };
  struct Channel {
    MemoryId driver;
    int in_flight = 0;
    std::array<Queue, 3> queues{};
  };
  struct State {
    std::vector<ChannelId> incoming;
    std::vector<ChannelId> outgoing;
    std::array<std::size_t, 3> queued_by_urgency{};
    bool is_due = false;
  };

  ChannelId route_count_;
  std::vector<Channel> channels_;
  std::vector<State> states_;
  std::vector<MemoryId> due_;
  std::size_t next_due_ = 0;
  std::uint64_t arrivals_ = 0;
};

}  // namespace dagcast
