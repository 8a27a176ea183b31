#include "sim/model/transfers/node_messages.hpp"

namespace dagcast {

NodeMessages::NodeMessages(const Scenario& scenario, Flows& flows, Ledger& ledger)
    : scenario_(scenario),
      network_(*scenario.machine.platform().cluster.network),
      flows_(flows),
      ledger_(ledger),
      ports_(scenario.parts.size()) {
  std::vector<double> bytes_per_s;
  for (const Scenario& part : scenario.parts)
    bytes_per_s.push_back(part.machine.platform().cluster.network->bandwidth_bytes_per_s);
  first_endpoint_ = flows.add_network(network_, bytes_per_s, scenario.machine.platform().link_speedup);
}

void NodeMessages::connect(ClusterNodeId node, Clock& clock, std::function<void(TaskId)> deliver) {
  ports_[node] = {&clock, std::move(deliver)};
}

void NodeMessages::send(ClusterNodeId source, const ClusterLinks::Send& message, std::function<void()> on_sent) {
  const auto [entry, is_new] = channel_ids_.try_emplace(std::uint64_t{source} << 32 | message.target, channels_.size());
  if (is_new) {
    const std::size_t links = network_.topology == Network::Topology::star
                                  ? 2
                                  : flows_.wires_between(first_endpoint_ + source, first_endpoint_ + message.target);
    channels_.push_back({source, message.target, static_cast<double>(links) * network_.latency_s});
  }
  std::list<Message>& messages = channels_[entry->second].messages;
  messages.push_back({message, std::move(on_sent)});
  if (messages.size() == 1) begin(entry->second);
}

Bytes NodeMessages::first_bytes(const Channel& channel) const {
  const TaskGraph& graph = scenario_.parts[channel.source].graph;
  return graph.datum(graph.accesses(channel.messages.front().send.task)[0].data).size_bytes;
}

void NodeMessages::begin(std::uint32_t id) {
  Channel& channel = channels_[id];
  Clock& clock = *ports_[channel.source].clock;
  channel.start_s = clock.now_s();
  clock.call_at<&NodeMessages::flow>(channel.start_s + channel.latency_s, this, id);
}

void NodeMessages::flow(std::uint32_t id) {
  const Channel& channel = channels_[id];
  if (first_bytes(channel) == 0) {
    finish(id);
    return;
  }
  flows_.start_flow(first_endpoint_ + channel.source, first_endpoint_ + channel.target, first_bytes(channel),
                    *ports_[channel.source].clock, [this, id] { finish(id); });
}

void NodeMessages::finish(std::uint32_t id) {
  Channel& channel = channels_[id];
  const Bytes bytes = first_bytes(channel);
  const Message message = std::move(channel.messages.front());
  channel.messages.pop_front();
  const auto datum_of = [&](ClusterNodeId node, TaskId task) {
    return scenario_.parts[node].links.whole_data[scenario_.parts[node].graph.accesses(task)[0].data];
  };
  const std::vector<Machine::Member>& members = scenario_.machine.members();
  Port& port = ports_[channel.target];
  const double now_s = port.clock->now_s();
  ledger_.record_message({datum_of(channel.source, message.send.task), members[channel.source].first_memory,
                          members[channel.target].first_memory, bytes, channel.start_s, now_s,
                          datum_of(channel.target, message.send.receiver)},
                         channel.source);
  port.clock->call_at<&Port::arrive>(now_s, &port, message.send.receiver);
  if (!channel.messages.empty()) begin(id);
  message.on_sent();
}

}  // namespace dagcast
