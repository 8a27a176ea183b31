#pragma once

#include <deque>
#include <functional>
#include <list>
#include <unordered_map>

#include "sim/model/flows.hpp"
#include "sim/results/ledger.hpp"

namespace dagcast {

/// Messages between a cluster's nodes. Those from one card to another go one at a time, in order. Each waits out the
/// latency of every link on its route, then shares those links with the rest.
class NodeMessages {
 public:
  NodeMessages(const Scenario& scenario, Flows& flows, Ledger& ledger);

  /// `deliver` gets the node's receiving task for each message that arrives, as an event of `clock`.
  void connect(ClusterNodeId node, Clock& clock, std::function<void(TaskId)> deliver);
  void send(Machine::Seat source, const ClusterLinks::Send& message, std::function<void()> on_sent);
  /// Cards are numbered through the whole cluster.
  Flows::Endpoint endpoint(std::uint32_t card) const { return first_endpoint_ + card; }

 private:
  struct Port {
    Clock* clock = nullptr;
    std::function<void(TaskId)> deliver;

    void arrive(TaskId task) const { deliver(task); }
  };
  struct Message {
    ClusterLinks::Send send;
    Machine::Seat source;
    Machine::Seat target;
    std::function<void()> on_sent;
  };
  struct Channel {
    std::uint32_t source_card;
    std::uint32_t target_card;
    double start_s = 0;  // of the first message
    std::list<Message> messages = {};
  };

  Bytes first_bytes(const Channel& channel) const;
  void begin(std::uint32_t id);
  void flow(std::uint32_t id);
  void finish(std::uint32_t id);

  const Scenario& scenario_;
  const Network& network_;
  Flows& flows_;
  Ledger& ledger_;
  Flows::Endpoint first_endpoint_;
  std::vector<Port> ports_;
  std::deque<Channel> channels_;
  std::unordered_map<std::uint64_t, std::uint32_t> channel_ids_;  // by the two cards
};

}  // namespace dagcast
