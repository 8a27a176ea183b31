#include "sim/model/transfers/node_messages.hpp"

#include <algorithm>

#include "platforms/collective_routes.hpp"

namespace dagcast {

NodeMessages::NodeMessages(const Scenario& scenario, Flows& flows, Ledger& ledger)
    : scenario_(scenario),
      network_(*scenario.machine.platform().cluster.network),
      flows_(flows),
      ledger_(ledger),
      ports_(scenario.machine.members().size()) {
  // A rank that stands for others gets its share of what they have in common.
  const std::uint32_t like_ranks = scenario.graph.annotations().like_ranks;
  Network shared = network_;
  if (shared.backbone_bytes_per_s) *shared.backbone_bytes_per_s /= like_ranks;
  std::vector<double> bytes_per_s;
  for (const Machine::Member& member : scenario.machine.members()) {
    const std::uint32_t sharers = std::clamp(member.machine->accelerator_count() / network_.cards, 1U, like_ranks);
    bytes_per_s.insert(bytes_per_s.end(), network_.cards,
                       member.machine->platform().cluster.network->bandwidth_bytes_per_s / sharers);
  }
  first_endpoint_ = flows.add_network(shared, bytes_per_s, scenario.machine.platform().link_speedup);
}

void NodeMessages::connect(ClusterNodeId node, Clock& clock, std::function<void(TaskId)> deliver) {
  ports_[node] = {&clock, std::move(deliver)};
}

void NodeMessages::send(Machine::Seat source, const ClusterLinks::Send& message, std::function<void()> on_sent) {
  const Scenario& receiver = scenario_.parts[message.target];
  Machine::Seat target{message.target, receiver.bound_worker(message.receiver)};
  if (target.worker != kNoId) target.memory = receiver.machine.workers()[target.worker].node;
  // Host RAM is as near to one card as to another, so its peers are spread over them.
  const auto card_of = [&](Machine::Seat seat, ClusterNodeId peer) {
    return card_at(scenario_.machine, seat) + (seat.worker == kNoId ? peer % network_.cards : 0);
  };
  const Channel route{card_of(source, target.node), card_of(target, source.node)};
  const auto [entry, is_new] =
      channel_ids_.try_emplace(std::uint64_t{route.source_card} << 32 | route.target_card, channels_.size());
  if (is_new) channels_.push_back(route);
  std::list<Message>& messages = channels_[entry->second].messages;
  messages.push_back({message, source, target, std::move(on_sent)});
  if (messages.size() == 1) begin(entry->second);
}

Bytes NodeMessages::first_bytes(const Channel& channel) const {
  const Message& message = channel.messages.front();
  const TaskGraph& graph = scenario_.parts[message.source.node].graph;
  return graph.datum(graph.accesses(message.send.task)[0].data).size_bytes;
}

void NodeMessages::begin(std::uint32_t id) {
  Channel& channel = channels_[id];
  Clock& clock = *ports_[channel.messages.front().source.node].clock;
  channel.start_s = clock.now_s();
  clock.call_at<&NodeMessages::flow>(
      channel.start_s + network_.latency_between_s(channel.source_card, channel.target_card), this, id);
}

void NodeMessages::flow(std::uint32_t id) {
  const Channel& channel = channels_[id];
  if (first_bytes(channel) == 0) {
    finish(id);
    return;
  }
  flows_.start_flow(endpoint(channel.source_card), endpoint(channel.target_card), first_bytes(channel),
                    *ports_[channel.messages.front().source.node].clock, [this, id] { finish(id); });
}

void NodeMessages::finish(std::uint32_t id) {
  Channel& channel = channels_[id];
  const Bytes bytes = first_bytes(channel);
  const Message message = std::move(channel.messages.front());
  channel.messages.pop_front();
  const auto datum_of = [&](ClusterNodeId node, TaskId task) {
    return scenario_.parts[node].links.whole_data[scenario_.parts[node].graph.accesses(task)[0].data];
  };
  const auto memory_of = [&](Machine::Seat seat) { return scenario_.machine.memory_at(seat.node, seat.memory); };
  Port& port = ports_[message.target.node];
  const double now_s = port.clock->now_s();
  ledger_.record_message(
      {datum_of(message.source.node, message.send.task), memory_of(message.source), memory_of(message.target), bytes,
       channel.start_s, now_s, datum_of(message.target.node, message.send.receiver)},
      message.source.node);
  port.clock->call_at<&Port::arrive>(now_s, &port, message.send.receiver);
  if (!channel.messages.empty()) begin(id);
  message.on_sent();
}

}  // namespace dagcast
