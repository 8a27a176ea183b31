#pragma once

#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "core/ids.hpp"

namespace dagcast {

class Field;
struct Platform;

inline constexpr std::size_t kMaxClusterNodes = 4096;

/// What joins a cluster's nodes. Each link carries its bandwidth both ways at once.
struct Network {
  enum class Topology : std::uint8_t { star, fat_tree };

  Topology topology = Topology::star;
  std::uint32_t cards = 1;                     // of each node, each with a link of its own
  bool is_gpu_direct = false;                  // a device reaches its card without passing through host RAM
  double bandwidth_bytes_per_s = 0;            // of each link
  double latency_s = 0;                        // of each link on a route
  std::optional<double> backbone_bytes_per_s;  // of a star: shared by all traffic
  // Of a fat tree, by level from the nodes up: a switch's children, a child's parents, and the links between two.
  std::vector<unsigned> down;
  std::vector<unsigned> up;
  std::vector<unsigned> parallel_links;
  std::optional<double> idle_power_w;  // per node, with its share of the switches
  std::optional<double> busy_power_w;  // while it sends at full rate on all its cards
  bool power_is_estimate = false;

  /// Of the route between two cards, which are numbered node by node.
  double latency_between_s(std::uint32_t card, std::uint32_t other) const;
};

/// Nodes that differ from the one that the file describes.
struct OtherNodes {
  std::uint32_t count;
  std::vector<std::pair<std::string, std::string>> changes;  // dotted paths, and their values as YAML
  std::shared_ptr<const Platform> platform;
};

struct Cluster {
  std::uint32_t nodes = 1;  // like the one that the file describes
  std::vector<OtherNodes> others;
  std::optional<Network> network;

  std::size_t node_count() const;
};

/// Leaves the other nodes' platforms for the caller to fill in.
Cluster read_cluster(const Field& block);
/// Once it has. Raises InputError past a limit.
void check_cluster(const Platform& platform);
void write_cluster(std::ostream& out, const Cluster& cluster);

}  // namespace dagcast
