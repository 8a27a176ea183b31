#include "platforms/cluster.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/io/field.hpp"
#include "core/io/yaml.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "platforms/files/figure_text.hpp"
#include "platforms/platform.hpp"

namespace dagcast {
namespace {

constexpr double kMostFatTreeLinks = 200'000;
constexpr int kMostCards = 128;

Network::Topology parse_topology(std::string_view text) {
  const std::string name = lower_case(text);
  if (name != "star" && name != "fat-tree") throw InputError(unknown_name("topology", text, {"star", "fat-tree"}));
  return name == "star" ? Network::Topology::star : Network::Topology::fat_tree;
}

std::vector<unsigned> read_levels(const Field& list) {
  std::vector<unsigned> counts;
  for (const Field& item : list.items()) counts.push_back(item.integer(1, kMaxClusterNodes));
  return counts;
}

void read_fat_tree(const Field& block, Network& network, std::size_t nodes) {
  network.down = read_levels(block.require("down"));
  network.up = read_levels(block.require("up"));
  const auto parallel = block.find("parallel_links");
  network.parallel_links = parallel ? read_levels(*parallel) : std::vector<unsigned>(network.down.size(), 1);
  if (network.down.empty() || network.up.size() != network.down.size() ||
      network.parallel_links.size() != network.down.size())
    block.fail("'down', 'up' and 'parallel_links' each take one number for every level of switches");
  double leaves = 1;
  for (const unsigned children : network.down) leaves *= children;
  if (leaves < static_cast<double>(nodes * network.cards))
    block.require("down").fail(fmt::format("this tree has room for {} {}, but the cluster has {}", leaves,
                                           network.cards > 1 ? "cards" : "nodes", nodes * network.cards));
  double links = 0;
  double below = leaves;
  for (std::size_t level = 0; level < network.down.size(); ++level) {
    links += below * network.up[level] * network.parallel_links[level];
    below *= static_cast<double>(network.up[level]) / network.down[level];
  }
  if (links > kMostFatTreeLinks || leaves > kMaxClusterNodes)
    block.fail(fmt::format("a fat tree's limits are {} nodes and {} links", kMaxClusterNodes, kMostFatTreeLinks));
}

Network read_network(const Field& block, std::size_t nodes) {
  block.allow_keys({"topology", "bandwidth", "latency", "backbone", "down", "up", "parallel_links", "idle_power",
                    "busy_power", "power_is_estimate", "cards", "gpu_direct"});
  Network network{.bandwidth_bytes_per_s = block.require("bandwidth").parse(parse_bytes_per_second)};
  if (const auto cards = block.find("cards")) network.cards = cards->integer(1, kMostCards);
  block.read("gpu_direct", network.is_gpu_direct, parse_boolean);
  block.read("topology", network.topology, parse_topology);
  block.read("latency", network.latency_s, parse_seconds);
  block.read("backbone", network.backbone_bytes_per_s, parse_bytes_per_second);
  block.read("idle_power", network.idle_power_w, parse_watts);
  block.read("busy_power", network.busy_power_w, parse_watts);
  block.read("power_is_estimate", network.power_is_estimate, parse_boolean);
  if (network.idle_power_w.has_value() != network.busy_power_w.has_value() ||
      network.busy_power_w < network.idle_power_w)
    block.fail("give both idle_power and a busy_power that is no lower, or neither");
  if (network.topology == Network::Topology::fat_tree) {
    if (network.backbone_bytes_per_s) block.require("backbone").fail("only a star has a backbone");
    read_fat_tree(block, network, nodes);
  } else if (block.find("down") || block.find("up") || block.find("parallel_links")) {
    block.fail("'down', 'up' and 'parallel_links' need 'topology: fat-tree'");
  }
  return network;
}

OtherNodes read_other_nodes(const Field& item) {
  item.allow_keys({"nodes", "set"});
  OtherNodes others{static_cast<std::uint32_t>(item.require("nodes").integer(0, kMaxClusterNodes))};
  for (const Field& change : item.require("set").entries()) {
    if (change.key().starts_with("cluster") && change.key() != "cluster.network.bandwidth")
      change.fail("of the cluster's fields, nodes can differ only in cluster.network.bandwidth");
    others.changes.emplace_back(change.key(), change.as_yaml());
  }
  return others;
}

void write_network(std::ostream& out, const Network& network) {
  const auto levels = [&](std::string_view key, const std::vector<unsigned>& counts) {
    if (!counts.empty()) out << fmt::format("    {}: [{}]\n", key, fmt::join(counts, ", "));
  };
  out << fmt::format("  network:\n    topology: {}\n    bandwidth: {}\n    latency: {}\n",
                     network.topology == Network::Topology::star ? "star" : "fat-tree",
                     bandwidth_text(network.bandwidth_bytes_per_s), time_text(network.latency_s));
  if (network.cards > 1) out << fmt::format("    cards: {}\n", network.cards);
  if (network.is_gpu_direct) out << "    gpu_direct: true\n";
  if (network.backbone_bytes_per_s)
    out << fmt::format("    backbone: {}\n", bandwidth_text(*network.backbone_bytes_per_s));
  levels("down", network.down);
  levels("up", network.up);
  levels("parallel_links", network.parallel_links);
  if (network.idle_power_w)
    out << fmt::format("    idle_power: {}\n    busy_power: {}\n", power_text(*network.idle_power_w),
                       power_text(*network.busy_power_w));
  if (network.power_is_estimate) out << "    power_is_estimate: true\n";
}

}  // namespace

double Network::latency_between_s(std::uint32_t card, std::uint32_t other) const {
  std::size_t level = 0;
  for (; level < down.size() && card != other; ++level) {
    card /= down[level];
    other /= down[level];
  }
  return 2 * static_cast<double>(std::max<std::size_t>(1, level)) * latency_s;
}

std::size_t Cluster::node_count() const {
  std::size_t count = nodes;
  for (const OtherNodes& other : others) count += other.count;
  return count;
}

Cluster read_cluster(const Field& block) {
  block.allow_keys({"nodes", "other_nodes", "network"});
  Cluster cluster;
  if (const auto nodes = block.find("nodes")) cluster.nodes = nodes->integer(1, kMaxClusterNodes);
  if (const auto others = block.find("other_nodes")) {
    if (others->items().size() >= kMaxGroups) others->fail(fmt::format("the limit is {} kinds of node", kMaxGroups));
    for (const Field& item : others->items()) cluster.others.push_back(read_other_nodes(item));
  }
  if (cluster.node_count() > kMaxClusterNodes) block.fail(fmt::format("the limit is {} nodes", kMaxClusterNodes));
  if (const auto network = block.find("network")) {
    cluster.network = read_network(*network, cluster.node_count());
  } else if (cluster.node_count() > 1) {
    block.fail("several nodes need a 'network', such as {bandwidth: 100Gbit/s, latency: 1us}");
  }
  return cluster;
}

void check_cluster(const Platform& platform) {
  std::size_t workers = 0;
  std::size_t groups = 0;
  const auto count = [&](const Platform& kind, std::size_t nodes) {
    groups += kind.groups.size();
    for (const DeviceGroup& group : kind.groups) workers += nodes * group.count;
  };
  count(platform, platform.cluster.nodes);
  for (const OtherNodes& others : platform.cluster.others) {
    count(*others.platform, others.count);
    const std::optional<Network>& network = platform.cluster.network;
    if (network && network->topology == Network::Topology::fat_tree &&
        others.platform->cluster.network->bandwidth_bytes_per_s != network->bandwidth_bytes_per_s)
      reject("all the links of a fat tree have one bandwidth");
  }
  if (workers > kMaxWorkers || groups > kMaxGroups)
    reject("all nodes together have {} workers in {} groups, but the limits are {} and {}", workers, groups,
           kMaxWorkers, kMaxGroups);
}

void write_cluster(std::ostream& out, const Cluster& cluster) {
  if (!cluster.network) return;
  out << "cluster:\n  nodes: " << cluster.nodes << '\n';
  if (!cluster.others.empty()) out << "  other_nodes:\n";
  for (const OtherNodes& others : cluster.others) {
    std::vector<std::string> changes;
    for (const auto& [path, value] : others.changes) changes.push_back(yaml_string(path) + ": " + value);
    out << fmt::format("    - {{nodes: {}, set: {{{}}}}}\n", others.count, join(changes));
  }
  write_network(out, *cluster.network);
}

}  // namespace dagcast
