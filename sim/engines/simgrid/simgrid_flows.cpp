#include "sim/engines/simgrid/simgrid_flows.hpp"

#include <exception>
#include <memory_resource>
#include <simgrid/s4u/Comm.hpp>
#include <unordered_map>

#include "core/node_recycler.hpp"
#include "sim/engines/simgrid/platform_api.hpp"

namespace dagcast {
namespace {

using namespace platform_api;

// Volatile, or the compiler would drop the store, and leak checkers would report what it points to.
const void* volatile kept_until_exit = nullptr;

class SimgridFlows final : public Flows {
 public:
  explicit SimgridFlows(SimgridTimeline& timeline) {
    s4u::Comm::on_completion_cb([running = running_.get(), &timeline](const s4u::Activity& comm) {
      Flow flow = std::move(running->flows.extract(&comm).mapped());
      running->last_ended = std::move(flow.comm);
      timeline.read_date();
      flow.on_end();
      flow.clock->end_event();
    });
  }
  SimgridFlows(const SimgridFlows&) = delete;
  SimgridFlows& operator=(const SimgridFlows&) = delete;

  // After an error some communications are unfinished, and SimGrid prints a backtrace for each one that is freed.
  ~SimgridFlows() override {
    if (std::uncaught_exceptions() > 0) kept_until_exit = running_.release();
  }

  void open_zone() override { zone_ = add_full_zone(root_, next_name()); }

  Endpoint add_endpoint() override {
    add_host_to(zone_);
    return static_cast<Endpoint>(hosts_.size() - 1);
  }

  Wire add_wire(double bytes_per_s) override {
    links_.push_back(add_link(zone_, next_name(), bytes_per_s)->seal());
    return static_cast<Wire>(links_.size() - 1);
  }

  void add_route(Endpoint source, Endpoint target, std::span<const Wire> wires) override {
    std::vector<s4u::LinkInRoute> hops;
    for (const Wire wire : wires) hops.emplace_back(links_[wire]);
    add_one_way_route(zone_, hosts_[source], hosts_[target], hops);
  }

  Endpoint add_network(const Network& network, std::span<const double> bytes_per_s, double speedup) override {
    const auto first = static_cast<Endpoint>(hosts_.size());
    if (network.topology == Network::Topology::fat_tree) {
      add_fat_tree(root_, {network.down, network.up, network.parallel_links}, network.bandwidth_bytes_per_s * speedup,
                   [this](s4u::NetZone* tree) { return add_host_to(tree); });
      return first;
    }
    zone_ = add_star_zone(root_, "network");
    const Wire backbone = network.backbone_bytes_per_s ? add_wire(*network.backbone_bytes_per_s * speedup) : kNoId;
    for (const double own_bytes_per_s : bytes_per_s) {
      const s4u::Host* const host = add_host_to(zone_);
      std::vector<s4u::LinkInRoute> up{s4u::LinkInRoute(links_[add_wire(own_bytes_per_s * speedup)])};
      if (backbone != kNoId) up.emplace_back(links_[backbone]);
      add_one_way_route(zone_, host, nullptr, up);
      add_one_way_route(zone_, nullptr, host, {s4u::LinkInRoute(links_[add_wire(own_bytes_per_s * speedup)])});
    }
    return first;
  }

  void seal() override { root_->seal(); }

  void set_bandwidth(Wire wire, double bytes_per_s) override { links_[wire]->set_bandwidth(bytes_per_s); }

  void start_flow(Endpoint source, Endpoint target, Bytes bytes, Clock& clock, std::function<void()> on_end) override {
    s4u::CommPtr comm = s4u::Comm::sendto_async(hosts_[source], hosts_[target], bytes);
    const s4u::Activity* key = comm.get();
    running_->flows.emplace(key, Flow{std::move(comm), &clock, std::move(on_end)});
  }

 private:
  struct Flow {
    s4u::CommPtr comm;
    Clock* clock;
    std::function<void()> on_end;
  };
  struct Running {
    NodeRecycler memory;
    std::pmr::unordered_map<const s4u::Activity*, Flow> flows{&memory};
    s4u::CommPtr last_ended;  // SimGrid still uses a communication after it has told us of its end
  };

  std::string next_name() { return std::to_string(names_++); }
  s4u::Host* add_host_to(s4u::NetZone* zone) { return hosts_.emplace_back(add_host(zone, next_name(), 1.0)->seal()); }

  s4u::NetZone* root_ = make_root();
  s4u::NetZone* zone_ = nullptr;
  std::vector<s4u::Host*> hosts_;
  std::vector<s4u::Link*> links_;
  std::uint64_t names_ = 0;
  std::unique_ptr<Running> running_ = std::make_unique<Running>();
};

}  // namespace

std::unique_ptr<Flows> make_simgrid_flows(SimgridTimeline& timeline) {
  return std::make_unique<SimgridFlows>(timeline);
}

}  // namespace dagcast
