#include "sim/model/workers/kernel_traffic.hpp"

#include <numeric>

namespace dagcast {

KernelTraffic::KernelTraffic(const LiveGraph& graph, Flows& flows, Clock& clock, std::function<void(WorkerId)> on_end)
    : graph_(graph),
      machine_(graph.scenario().machine),
      flows_(flows),
      clock_(clock),
      on_end_(std::move(on_end)),
      groups_(machine_.groups().size()) {
  for (GroupId group = 0; group < groups_.size(); ++group) {
    if (machine_.groups()[group].shares_bandwidth) add_group(group);
  }
}

// `speedup` scales kernels as a whole, so it widens the buses too.
void KernelTraffic::add_group(GroupId id) {
  const DeviceGroup& group = machine_.groups()[id];
  const double efficiency = group.bandwidth_efficiency * group.speedup;
  cores_.resize(machine_.workers().size());
  groups_[id].alone_bytes_per_s = *worker_bytes_per_s(group) * efficiency;
  flows_.open_zone();
  std::vector<Flows::Wire> buses;
  std::vector<Flows::Wire> socket_links;
  for (std::uint32_t socket = 0; socket < group.sockets; ++socket) {
    groups_[id].sockets.push_back(flows_.add_endpoint());
    buses.push_back(flows_.add_wire(*group.memory_bandwidth_bytes_per_s * efficiency / group.sockets));
    if (group.socket_link_bytes_per_s)
      socket_links.push_back(flows_.add_wire(*group.socket_link_bytes_per_s * efficiency));
  }
  for (WorkerId worker = 0; worker < cores_.size(); ++worker) {
    if (machine_.workers()[worker].group != id) continue;
    cores_[worker] = {flows_.add_endpoint(), flows_.add_wire(1), std::vector<Bytes>(group.sockets)};
  }
  for (WorkerId worker = 0; worker < cores_.size(); ++worker) {
    for (std::uint32_t socket = 0; machine_.workers()[worker].group == id && socket < group.sockets; ++socket) {
      std::vector<Flows::Wire> wires{cores_[worker].wire, buses[socket]};
      if (socket != machine_.workers()[worker].socket && !socket_links.empty()) wires.push_back(socket_links[socket]);
      flows_.add_route(groups_[id].sockets[socket], cores_[worker].endpoint, wires);
    }
  }
}

bool KernelTraffic::start(WorkerId worker, TaskId task, std::span<const Access> accesses, double start_s,
                          double duration_s) {
  Core& core = cores_[worker];
  if (core.endpoint == kNoId) return false;
  const Worker& own = machine_.workers()[worker];
  Group& group = groups_[own.group];
  std::vector<double> sizes(group.sockets.size());
  for (const Access access : accesses) {
    std::uint32_t& home = group.home_sockets[access.data];
    if (home == kNoId) home = own.socket;
    sizes[home] += static_cast<double>(graph_.size_bytes(access.data));
  }
  if (std::accumulate(sizes.begin(), sizes.end(), 0.0) == 0) sizes[own.socket] = 1;
  const double total_size = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  // A kernel that was measured faster than memory could feed it ran partly from a cache.
  const double traffic =
      std::min(graph_.scenario().graph.operations()[graph_.operation(task)].work.value_or(Work{}).bytes,
               duration_s * group.alone_bytes_per_s);
  for (std::size_t socket = 0; socket < sizes.size(); ++socket) {
    core.bytes_by_socket[socket] = static_cast<Bytes>(traffic * sizes[socket] / total_size);
    core.flows += core.bytes_by_socket[socket] > 0 ? 1 : 0;
  }
  core.duration_s = duration_s;
  if (core.flows > 0) clock_.call_at<&KernelTraffic::flow>(start_s, this, worker);
  return core.flows > 0;
}

void KernelTraffic::flow(WorkerId worker) {
  const Core& core = cores_[worker];
  const Group& group = groups_[machine_.workers()[worker].group];
  const Bytes bytes = std::accumulate(core.bytes_by_socket.begin(), core.bytes_by_socket.end(), Bytes{0});
  flows_.set_bandwidth(core.wire, static_cast<double>(bytes) / core.duration_s);
  for (std::size_t socket = 0; socket < group.sockets.size(); ++socket) {
    if (core.bytes_by_socket[socket] == 0) continue;
    flows_.start_flow(group.sockets[socket], core.endpoint, core.bytes_by_socket[socket], clock_, [this, worker] {
      if (--cores_[worker].flows == 0) on_end_(worker);
    });
  }
}

}  // namespace dagcast
