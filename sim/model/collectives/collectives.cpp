#include "sim/model/collectives/collectives.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace dagcast {

using Leg = CollectiveRoutes::Leg;

// A group's collectives share a stream. A rank has one more for each way to its host, and messages have their own.
Collectives::Collectives(const Scenario& whole, const Noise& noise, Flows& flows, const NodeMessages* network,
                         Ledger& ledger)
    : whole_(whole),
      notes_(whole.graph.annotations()),
      flows_(flows),
      network_(network),
      ledger_(ledger),
      stragglers_(whole.graph, noise) {
  if (notes_.collectives.empty()) return;
  seats_ = whole.machine.seats();
  std::map<std::tuple<std::uint32_t, std::uint32_t, Collective::Kind>, std::uint32_t> latest_by_stream;
  for (TaskId task = 0; task < whole.graph.task_count(); ++task) {
    const Collective& call = notes_.collectives[task];
    has_host_updates_ |= call.kind == Collective::Kind::host_update;
    if (!call || instances_[call.instance].missing++ > 0 || call.is_message()) continue;
    const auto [latest, is_first] = latest_by_stream.try_emplace(
        {call.group, call.tag, call.is_with_host() ? call.kind : Collective::Kind::none}, call.instance);
    if (is_first) continue;
    instances_[std::exchange(latest->second, call.instance)].next = call.instance;
    ++instances_[call.instance].missing;
  }
}

void Collectives::connect(const Scenario& node, Clock& clock, const MemoryLinks& links, Caller& caller) {
  Port& port = ports_[node.links.node] = {&clock, &links, &caller};
  const double bytes_per_s = has_host_updates_ ? host_update_bytes_per_s(node.machine) : 0;
  if (bytes_per_s == 0) return;
  flows_.open_zone();
  port.cores = flows_.add_endpoint();
  const std::array wires{
      flows_.add_wire(bytes_per_s / std::clamp(node.machine.accelerator_count(), 1U, notes_.like_ranks))};
  flows_.add_route(port.cores, flows_.add_endpoint(), wires);
}

void Collectives::call(const Scenario& node, TaskId task) {
  const TaskId whole_task = node.whole_task(task);
  const Collective& call = notes_.collectives[whole_task];
  Instance& instance = instances_[call.instance];
  instance.calls.push_back({node.links.node, task, whole_task});
  if (stragglers_.is_active() && !call.is_with_host())
    stragglers_.arrive(notes_.bindings[whole_task].index, notes_.rank_groups[call.group], clock_of(instance).now_s(),
                       instance.like_starts_s);
  count_down(call.instance);
}

void Collectives::count_down(std::uint32_t id) {
  Instance& instance = instances_[id];
  if (--instance.missing > 0) return;
  Clock& clock = clock_of(instance);
  if (!instance.like_starts_s.empty() && instance.like_starts_s.front() > clock.now_s()) {
    clock.call_at<&Collectives::begin>(instance.like_starts_s.front(), this, id);
  } else {
    begin(id);
  }
}

void Collectives::begin(std::uint32_t id) {
  Instance& instance = instances_[id];
  const Collective& call = collective_of(instance);
  const auto [routes, is_new] =
      routes_.try_emplace({call.group, call.is_message() ? Collective::Kind::send : call.kind, call.uses_tree});
  if (is_new)
    routes->second = route_collective(whole_.machine, seats_, call, notes_.rank_groups[call.group], notes_.like_ranks);
  instance.routes = &routes->second;
  instance.start_s = clock_of(instance).now_s();
  // Held up by the collective before it, this one begins no sooner for the like ranks.
  if (!instance.like_starts_s.empty() && instance.like_starts_s.front() + kClockPrecisionS < instance.start_s) {
    for (double& start_s : instance.like_starts_s) start_s = std::max(start_s, instance.start_s);
  }
  for (const Call& one : instance.calls) ports_[one.node].caller->collective_began(one.task);
  clock_of(instance).call_at<&Collectives::start_flows>(instance.start_s + instance.routes->latency_s, this, id);
}

void Collectives::start_flows(std::uint32_t id) {
  Instance& instance = instances_[id];
  instance.missing = 1;
  for (const Leg& leg : instance.routes->legs) {
    const auto bytes =
        static_cast<Bytes>(std::llround(instance.routes->wire_bytes(leg, collective_of(instance).size_bytes)));
    if (bytes == 0) continue;
    const Port& port = ports_[leg.source.node];
    std::pair ends(port.cores, port.cores + 1);
    if (leg.kind == Leg::Kind::within_node)
      ends = {port.links->endpoint(leg.source.memory), port.links->endpoint(leg.target.memory)};
    if (leg.kind == Leg::Kind::across_nodes)
      ends = {network_->endpoint(card_at(whole_.machine, leg.source)),
              network_->endpoint(card_at(whole_.machine, leg.target))};
    if (leg.turns_back) ends.second = ends.first;
    ++instance.missing;
    flows_.start_flow(ends.first, ends.second, bytes, clock_of(instance), [this, id] { end_flow(id); });
  }
  end_flow(id);
}

void Collectives::end_flow(std::uint32_t id) {
  if (--instances_[id].missing > 0) return;
  const Instance instance = std::exchange(instances_[id], {});
  const double now_s = clock_of(instance).now_s();
  record(instance, now_s);
  for (const Call& call : instance.calls) {
    if (!instance.like_starts_s.empty() && notes_.collectives[call.whole_task].kind != Collective::Kind::send)
      stragglers_.leave(notes_.bindings[call.whole_task].index, now_s, instance.like_starts_s);
    Port& port = ports_[call.node];
    port.clock->call_at<&Port::end>(now_s, &port, call.task);
  }
  if (instance.next != kNoId) count_down(instance.next);
}

void Collectives::record(const Instance& instance, double end_s) {
  const TaskId task = instance.calls.front().whole_task;
  const auto size_bytes = static_cast<double>(collective_of(instance).size_bytes);
  const auto memory_of = [&](Machine::Seat seat) { return whole_.machine.memory_at(seat.node, seat.memory); };
  for (const Leg& leg : instance.routes->legs) {
    if (leg.kind == Leg::Kind::host_cores) {
      ledger_.record_host_update(task);
      continue;
    }
    const auto bytes = static_cast<Bytes>(std::llround(size_bytes * leg.share * instance.routes->counted_share));
    ledger_.record_flow(
        {kNoId, memory_of(leg.source), memory_of(leg.target), bytes, instance.start_s, end_s, kNoId, task},
        leg.kind == Leg::Kind::across_nodes ? leg.source.node : kNoId);
  }
}

std::string Collectives::describe_stall() const {
  for (TaskId task = 0; task < whole_.graph.task_count(); ++task) {
    const Collective& call = notes_.collectives[task];
    if (!call) continue;
    const std::vector<Call>& calls = instances_[call.instance].calls;
    if (!calls.empty() && std::ranges::count(calls, task, &Call::whole_task) == 0)
      return fmt::format("the {} {} waits for rank {} to reach {}",
                         collective_name(notes_.collectives[calls.front().whole_task].kind),
                         quote(whole_.graph.task_name(calls.front().whole_task)), notes_.bindings[task].index,
                         quote(whole_.graph.task_name(task)));
  }
  return "";
}

}  // namespace dagcast
