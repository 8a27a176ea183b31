#include "sim/engines/simgrid/simgrid_flows.hpp"

#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/NetZone.hpp>
#include <unordered_map>

namespace dagcast {
namespace {

namespace s4u = simgrid::s4u;
using simgrid::kernel::routing::NetPoint;

class SimgridFlows final : public Flows {
 public:
  explicit SimgridFlows(SimgridTimeline& timeline) : timeline_(timeline) {}

  void open_zone() override { zone_ = s4u::create_full_zone(next_name())->set_parent(root_); }

  Endpoint add_endpoint() override {
    add_host_to(zone_);
    return static_cast<Endpoint>(hosts_.size() - 1);
  }

  Wire add_wire(double bytes_per_s) override {
    links_.push_back(zone_->create_link(next_name(), bytes_per_s)->seal());
    return static_cast<Wire>(links_.size() - 1);
  }

  void add_route(Endpoint source, Endpoint target, std::span<const Wire> wires) override {
    std::vector<s4u::LinkInRoute> hops;
    for (const Wire wire : wires) hops.emplace_back(links_[wire]);
    add_one_way_route(hosts_[source]->get_netpoint(), hosts_[target]->get_netpoint(), hops);
  }

  Endpoint add_network(const Network& network, std::span<const double> bytes_per_s, double speedup) override {
    const auto first = static_cast<Endpoint>(hosts_.size());
    if (network.topology == Network::Topology::fat_tree) {
      const s4u::ClusterCallbacks leaves([this](s4u::NetZone* tree, const std::vector<unsigned long>&, unsigned long) {
        return std::pair<NetPoint*, NetPoint*>(add_host_to(tree), nullptr);
      });
      s4u::create_fatTree_zone(
          "network", root_, s4u::FatTreeParams(network.down.size(), network.down, network.up, network.parallel_links),
          leaves, network.bandwidth_bytes_per_s * speedup, 0, s4u::Link::SharingPolicy::SPLITDUPLEX);
      return first;
    }
    zone_ = s4u::create_star_zone("network")->set_parent(root_);
    const Wire backbone = network.backbone_bytes_per_s ? add_wire(*network.backbone_bytes_per_s * speedup) : kNoId;
    for (const double own_bytes_per_s : bytes_per_s) {
      NetPoint* const host = add_host_to(zone_);
      std::vector<s4u::LinkInRoute> up{s4u::LinkInRoute(links_[add_wire(own_bytes_per_s * speedup)])};
      if (backbone != kNoId) up.emplace_back(links_[backbone]);
      add_one_way_route(host, nullptr, up);
      add_one_way_route(nullptr, host, {s4u::LinkInRoute(links_[add_wire(own_bytes_per_s * speedup)])});
    }
    return first;
  }

  void seal() override { root_->seal(); }

  void set_bandwidth(Wire wire, double bytes_per_s) override {
    timeline_.note_changed_link();
    links_[wire]->set_bandwidth(bytes_per_s);
  }

  void start_flow(Endpoint source, Endpoint target, Bytes bytes, Clock& clock, std::function<void()> on_end) override {
    const auto [route, is_new] = routes_.try_emplace(std::uint64_t{source} << 32 | target);
    if (is_new) hosts_[source]->route_to(hosts_[target], route->second, nullptr);
    timeline_.start_flow(route->second, bytes, clock, std::move(on_end));
  }

 private:
  std::string next_name() { return std::to_string(names_++); }
  NetPoint* add_host_to(s4u::NetZone* zone) {
    return hosts_.emplace_back(zone->create_host(next_name(), 1.0)->seal())->get_netpoint();
  }
  // In a star, a null point stands for all the others.
  void add_one_way_route(NetPoint* source, NetPoint* target, const std::vector<s4u::LinkInRoute>& hops) {
    zone_->add_route(source, target, nullptr, nullptr, hops, false);
  }

  SimgridTimeline& timeline_;
  s4u::NetZone* root_ = s4u::create_empty_zone("world");
  s4u::NetZone* zone_ = nullptr;
  std::vector<s4u::Host*> hosts_;
  std::vector<s4u::Link*> links_;
  std::unordered_map<std::uint64_t, std::vector<SimgridTimeline::Link*>> routes_;  // those used so far, by their ends
  std::uint64_t names_ = 0;
};

}  // namespace

std::unique_ptr<Flows> make_simgrid_flows(SimgridTimeline& timeline) {
  return std::make_unique<SimgridFlows>(timeline);
}

}  // namespace dagcast
