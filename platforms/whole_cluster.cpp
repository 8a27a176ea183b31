// The part of Machine that lists a cluster's workers and memories side by side.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "platforms/machine.hpp"

namespace dagcast {

Machine Machine::whole(Platform platform) {
  if (platform.cluster.node_count() == 1) return Machine(std::move(platform));
  Machine all;
  all.platform_ = platform;
  all.platform_.groups.clear();
  all.platform_.base_power_w = 0;
  const std::vector<OtherNodes> others = std::exchange(platform.cluster.others, {});
  const std::uint32_t nodes = platform.cluster.nodes;
  all.add_members(std::move(platform), nodes);
  for (const OtherNodes& kind : others) all.add_members(*kind.platform, kind.count);

  // Groups of one name stay together, as results list them.
  std::vector<std::tuple<bool, std::string, ClusterNodeId, WorkerId>> order;
  for (ClusterNodeId node = 0; node < all.members_.size(); ++node) {
    const Machine& own = *all.members_[node].machine;
    for (WorkerId worker = 0; worker < own.workers().size(); ++worker)
      order.emplace_back(own.group_of(worker).kind == DeviceKind::cpu, own.group_of(worker).name, node, worker);
  }
  std::ranges::sort(order);
  for (const auto& [is_cpu, group, node, local] : order) {
    Member& member = all.members_[node];
    const Worker& own = member.machine->workers()[local];
    const auto id = member.workers[local] = static_cast<WorkerId>(all.workers_.size());
    all.workers_.push_back({fmt::format("node{}.{}", node, own.name), member.first_group + own.group,
                            member.first_memory + own.node, own.socket, node});
    if (own.node != kHostNode) all.nodes_[member.first_memory + own.node].owner = id;
  }
  return all;
}

std::vector<Machine::Seat> Machine::seats() const {
  std::vector<Seat> all;
  for (ClusterNodeId id = 0; id < std::max<std::size_t>(1, members_.size()); ++id) {
    const Machine& own = node(id);
    if (own.accelerator_count() == 0) all.push_back({id});
    for (WorkerId worker = 0; worker < own.accelerator_count(); ++worker)
      all.push_back({id, worker, own.workers()[worker].node});
  }
  return all;
}

void Machine::add_members(Platform kind, std::uint32_t count) {
  kind.cluster.nodes = 1;
  const auto first_group = static_cast<GroupId>(platform_.groups.size());
  for (const DeviceGroup& group : kind.groups) platform_.groups.emplace_back(group).count *= count;
  groups_in_node_.insert(groups_in_node_.end(), kind.groups.begin(), kind.groups.end());
  platform_.base_power_w += kind.base_power_w * count;
  platform_.host_memory_bytes = std::max(platform_.host_memory_bytes, kind.host_memory_bytes);
  const auto machine = std::make_shared<const Machine>(std::move(kind));
  for (std::uint32_t index = 0; index < count; ++index) {
    const auto first_memory = static_cast<NodeId>(nodes_.size());
    for (const MemoryNode& memory : machine->nodes())
      nodes_.emplace_back(memory).name = fmt::format("node{}.{}", members_.size(), memory.name);
    members_.push_back({machine, std::vector<WorkerId>(machine->workers().size()), first_memory, first_group});
  }
}

}  // namespace dagcast
