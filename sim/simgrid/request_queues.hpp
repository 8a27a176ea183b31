#pragma once

#include <algorithm>
#include <array>
#include <queue>
#include <vector>

#include "sim/simgrid/memories.hpp"

namespace dagcast {

/// Data requests that have not started. Each direction between two memories is a channel, with the route's id; each
/// memory has one more, for requests that need a buffer but no transfer. A channel is driven by its device, the
/// target if both ends are devices.
class RequestQueues {
 public:
  using ChannelId = std::uint32_t;
  using RequestId = std::uint32_t;

  explicit RequestQueues(const Machine& machine)
      : route_count_(static_cast<ChannelId>(machine.routes().size())), nodes_(machine.nodes().size()) {
    for (const Route& route : machine.routes()) {
      const NodeId driver = route.target == kHostNode ? route.source : route.target;
      (route.target == kHostNode ? nodes_[driver].outgoing : nodes_[driver].incoming)
          .push_back(static_cast<ChannelId>(channels_.size()));
      channels_.push_back({driver});
    }
    for (NodeId node = 0; node < nodes_.size(); ++node) {
      channels_.push_back({node});
      nodes_[node].incoming.push_back(local_channel(node));
      std::ranges::sort(nodes_[node].incoming, {},
                        [&](ChannelId id) { return is_local(id) ? node : machine.routes()[id].source; });
    }
  }

  ChannelId local_channel(NodeId node) const { return route_count_ + node; }
  bool is_local(ChannelId channel) const { return channel >= route_count_; }
  NodeId driver(ChannelId channel) const { return channels_[channel].driver; }
  const std::vector<ChannelId>& incoming(NodeId node) const { return nodes_[node].incoming; }
  const std::vector<ChannelId>& outgoing(NodeId node) const { return nodes_[node].outgoing; }

  void push(ChannelId channel, Urgency urgency, std::int32_t priority, RequestId request) {
    channels_[channel].queues[static_cast<int>(urgency)].push({priority, request, arrivals_++});
    ++nodes_[driver(channel)].queued;
    revisit(driver(channel));
  }

  /// The highest priority, then the oldest; kNoId if there is none or the channel is too busy for this urgency.
  RequestId next(ChannelId id, Urgency urgency) const {
    const Channel& channel = channels_[id];
    const auto& queue = channel.queues[static_cast<int>(urgency)];
    return queue.empty() || channel.in_flight >= kMostInFlight[static_cast<int>(urgency)] ? kNoId : queue.top().request;
  }

  /// How many a channel may start at one go.
  static int most_at_once(Urgency urgency) { return kMostInFlight[static_cast<int>(urgency)]; }

  void pop(ChannelId channel, Urgency urgency) {
    channels_[channel].queues[static_cast<int>(urgency)].pop();
    --nodes_[driver(channel)].queued;
  }

  void count_in_flight(ChannelId channel, int change) { channels_[channel].in_flight += change; }

  /// Something changed that may let the node's requests start.
  void revisit(NodeId node) {
    if (nodes_[node].queued > 0 && !std::exchange(nodes_[node].is_due, true)) due_.push_back(node);
  }

  bool has_due_node() const { return !due_.empty(); }
  /// kNoId when no node is left to revisit.
  NodeId take_due_node() {
    if (next_due_ == due_.size()) {
      due_.clear();
      next_due_ = 0;
      return kNoId;
    }
    nodes_[due_[next_due_]].is_due = false;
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
  struct Channel {
    NodeId driver;
    int in_flight = 0;
    std::array<std::priority_queue<Entry>, 3> queues{};
  };
  struct Node {
    std::vector<ChannelId> incoming;
    std::vector<ChannelId> outgoing;
    std::size_t queued = 0;
    bool is_due = false;
  };

  ChannelId route_count_;
  std::vector<Channel> channels_;
  std::vector<Node> nodes_;
  std::vector<NodeId> due_;
  std::size_t next_due_ = 0;
  std::uint64_t arrivals_ = 0;
};

}  // namespace dagcast
