#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "platforms/platform.hpp"

namespace dagcast {

/// One bit per device group.
using GroupSet = std::uint64_t;

inline bool contains(GroupSet groups, GroupId group) { return (groups >> group & 1) != 0; }

struct Worker {
  std::string name;
  GroupId group;
  NodeId node;
  std::uint32_t socket;
  HostId host = 0;  // its node of a cluster
};

enum class MemoryKind : std::uint8_t { host, device, disk };

struct MemoryNode {
  std::string name;
  Bytes capacity_bytes;
  WorkerId owner;  // kNoId for host RAM and a disk
  MemoryKind kind;
};

using RouteId = std::uint32_t;

/// How long schedulers expect a transfer to take. By default, for ever.
struct TransferEstimate {
  double latency_s = std::numeric_limits<double>::infinity();
  double bytes_per_s = 1;

  double time_s(Bytes bytes) const { return latency_s + static_cast<double>(bytes) / bytes_per_s; }
};

struct Route {
  NodeId source;
  NodeId target;
  Link link;
  double unloaded_bytes_per_s;   // what a lone transfer gets
  double estimated_bytes_per_s;  // what schedulers count on

  TransferEstimate estimate() const { return {link.latency_s, estimated_bytes_per_s}; }
  double estimate_s(Bytes bytes) const { return estimate().time_s(bytes); }
};

/// One node of a platform, laid out with dense ids. Accelerators come first, so a tie that goes to the lowest id goes
/// to one of them. A disk is the last memory.
class Machine {
 public:
  /// Where a node's own ids are among those of its whole cluster.
  struct Member {
    std::shared_ptr<const Machine> machine;
    std::vector<WorkerId> workers;
    NodeId first_memory;
    GroupId first_group;
  };

  /// Where a rank runs, under its node's own ids.
  struct Seat {
    ClusterNodeId node = 0;
    WorkerId worker = kNoId;  // kNoId on a node without accelerators
    MemoryId memory = kHostRam;
  };

  /// Raises InputError if a device's memory has no link to or from host RAM.
  explicit Machine(Platform platform);
  /// All the nodes at once. For a cluster that is a list of workers and memories to report on, with no routes; policies
  /// see only members.
  static Machine whole(Platform platform);

  /// None unless this is a whole cluster.
  const std::vector<Member>& members() const { return members_; }
  /// The machine itself unless it is a whole cluster.
  const Machine& node(ClusterNodeId id) const { return members_.empty() ? *this : *members_[id].machine; }
  /// By rank: the accelerators, and each node that has none.
  std::vector<Seat> seats() const;
  /// The network card that a node's accelerator is nearest to.
  std::uint32_t card_of(WorkerId accelerator) const {
    return accelerator * platform_.cluster.network->cards / accelerator_count_;
  }
  /// With the count of one node, on which its kernel costs depend.
  const DeviceGroup& group_in_node(GroupId group) const {
    return members_.empty() ? groups()[group] : groups_in_node_[group];
  }
  /// A seat's worker and memory under this machine's ids.
  WorkerId worker_at(Seat seat) const {
    return members_.empty() ? seat.worker : members_[seat.node].workers[seat.worker];
  }
  MemoryId memory_at(ClusterNodeId node, MemoryId memory) const {
    return members_.empty() ? memory : members_[node].first_memory + memory;
  }
  /// kNoId without one.
  NodeId disk() const { return disk_; }
  /// Whether the memory has another beneath it, to evict to.
  bool evicts(NodeId node) const { return node == kHostNode ? disk_ != kNoId : node != disk_; }
  WorkerId accelerator_count() const { return accelerator_count_; }

  const Platform& platform() const { return platform_; }
  const RuntimeSettings& runtime() const { return platform_.runtime; }
  const std::vector<DeviceGroup>& groups() const { return platform_.groups; }
  const std::vector<Worker>& workers() const { return workers_; }
  const std::vector<MemoryNode>& nodes() const { return nodes_; }
  const std::vector<Route>& routes() const { return routes_; }
  const DeviceGroup& group_of(WorkerId worker) const { return platform_.groups[workers_[worker].group]; }
  double bus_bytes_per_s(BusId bus) const {
    return platform_.buses[bus].bandwidth_bytes_per_s * platform_.link_speedup;
  }

  /// kNoId where data must pass through host RAM.
  RouteId direct_route(NodeId source, NodeId target) const { return route_ids_[source * nodes_.size() + target]; }
  /// The time that schedulers expect for a copy, over one hop or two.
  double estimate_transfer_s(NodeId source, NodeId target, Bytes bytes) const;

  /// Those that the groups say they have, or else one for each worker.
  std::size_t cores() const;

  /// With the idle draw of the cores that have no worker.
  double base_power_w() const;
  /// What the whole machine draws while no worker is busy. Unknown figures count as 0.
  double idle_power_w() const;

 private:
  Machine() = default;
  void add_members(Platform kind, std::uint32_t count);
  void add_disk(const Disk& disk);
  void add_workers(GroupId group);
  const Link* group_link(NodeId source, NodeId target) const;
  void share_ports(Route& route, std::map<std::string, BusId>& ports);
  void add_route(NodeId source, NodeId target, Link link);

  Platform platform_;
  std::vector<Worker> workers_;
  std::vector<MemoryNode> nodes_;
  std::vector<Route> routes_;
  std::vector<RouteId> route_ids_;
  std::vector<Member> members_;
  std::vector<DeviceGroup> groups_in_node_;
  NodeId disk_ = kNoId;
  WorkerId accelerator_count_ = 0;
};

}  // namespace dagcast
