#include "sim/simgrid/fabric.hpp"

#include <simgrid/s4u/Comm.hpp>

#include <unordered_map>

#include "core/node_recycler.hpp"
#include "sim/simgrid/platform_api.hpp"

namespace dagcast {

using namespace platform_api;

struct Fabric::Parts {
  struct Flow {
    s4u::CommPtr comm;
    Clock* clock;
    std::function<void()> on_end;
  };

  std::string next_name() { return std::to_string(names++); }
  s4u::Host* add_host(s4u::NetZone* parent) {
    return hosts.emplace_back(platform_api::add_host(parent, next_name(), 1.0)->seal());
  }

  s4u::NetZone* root = make_root();
  s4u::NetZone* zone = nullptr;
  std::vector<s4u::Host*> hosts;
  std::vector<s4u::Link*> links;
  std::uint64_t names = 0;
  NodeRecycler memory;
  std::pmr::unordered_map<const s4u::Activity*, Flow> flows{&memory};
  s4u::CommPtr last_ended;  // SimGrid still uses a communication after it has told us of its end
};

Fabric::Fabric() {
  Clock::start_simgrid();
  parts_ = std::make_unique<Parts>();
  s4u::Comm::on_completion_cb([parts = parts_.get()](const s4u::Activity& comm) {
    Parts::Flow flow = std::move(parts->flows.extract(&comm).mapped());
    parts->last_ended = std::move(flow.comm);
    flow.clock->handle_event(flow.on_end);
  });
}

// After an error some communications are unfinished, and SimGrid prints a backtrace for each one that is freed.
Fabric::~Fabric() {
  if (std::uncaught_exceptions() > 0) static_cast<void>(parts_.release());
}

void Fabric::open_zone() { parts_->zone = add_full_zone(parts_->root, parts_->next_name()); }

Fabric::Endpoint Fabric::add_endpoint() {
  parts_->add_host(parts_->zone);
  return static_cast<Endpoint>(parts_->hosts.size() - 1);
}

Fabric::Wire Fabric::add_wire(double bytes_per_s) {
  parts_->links.push_back(add_link(parts_->zone, parts_->next_name(), bytes_per_s)->seal());
  return static_cast<Wire>(parts_->links.size() - 1);
}

void Fabric::add_route(Endpoint source, Endpoint target, std::span<const Wire> wires) {
  std::vector<s4u::LinkInRoute> hops;
  for (const Wire wire : wires) hops.emplace_back(parts_->links[wire]);
  add_one_way_route(parts_->zone, parts_->hosts[source], parts_->hosts[target], hops);
}

Fabric::Endpoint Fabric::add_network(const Network& network, std::span<const double> bytes_per_s, double speedup) {
  const auto first = static_cast<Endpoint>(parts_->hosts.size());
  if (network.topology == Network::Topology::fat_tree) {
    add_fat_tree(parts_->root, {network.down, network.up, network.parallel_links},
                 network.bandwidth_bytes_per_s * speedup,
                 [this](s4u::NetZone* tree) { return parts_->add_host(tree); });
    return first;
  }
  s4u::NetZone* star = parts_->zone = add_star_zone(parts_->root, "network");
  const Wire backbone = network.backbone_bytes_per_s ? add_wire(*network.backbone_bytes_per_s * speedup) : kNoId;
  for (const double own_bytes_per_s : bytes_per_s) {
    const s4u::Host* const host = parts_->add_host(star);
    std::vector<s4u::LinkInRoute> up{s4u::LinkInRoute(parts_->links[add_wire(own_bytes_per_s * speedup)])};
    if (backbone != kNoId) up.emplace_back(parts_->links[backbone]);
    add_one_way_route(star, host, nullptr, up);
    add_one_way_route(star, nullptr, host, {s4u::LinkInRoute(parts_->links[add_wire(own_bytes_per_s * speedup)])});
  }
  return first;
}

void Fabric::seal() { parts_->root->seal(); }

void Fabric::set_bandwidth(Wire wire, double bytes_per_s) { parts_->links[wire]->set_bandwidth(bytes_per_s); }

std::size_t Fabric::wires_between(Endpoint source, Endpoint target) const {
  std::vector<s4u::Link*> links;
  double latency_s = 0;
  parts_->hosts[source]->route_to(parts_->hosts[target], links, &latency_s);
  return links.size();
}

void Fabric::start_flow(Endpoint source, Endpoint target, Bytes bytes, Clock& clock, std::function<void()> on_end) {
  s4u::CommPtr comm = s4u::Comm::sendto_async(parts_->hosts[source], parts_->hosts[target], bytes);
  const s4u::Activity* key = comm.get();
  parts_->flows.emplace(key, Parts::Flow{std::move(comm), &clock, std::move(on_end)});
}

}  // namespace dagcast
