#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "platforms/cluster.hpp"
#include "sim/simgrid/clock.hpp"

namespace dagcast {

/// The SimGrid platform, and the flows of bytes on it, which share its wires by max-min fairness. Wires have no
/// latency: SimGrid would weight shares by round-trip time, as TCP does and a bus does not. A process may make one
/// Fabric.
class Fabric {
 public:
  using Endpoint = std::uint32_t;
  using Wire = std::uint32_t;

  Fabric();
  ~Fabric();

  /// The endpoints and wires that follow belong to a zone of their own. No flow leaves its zone.
  void open_zone();
  Endpoint add_endpoint();
  Wire add_wire(double bytes_per_s);
  void add_route(Endpoint source, Endpoint target, std::span<const Wire> wires);
  /// A zone of its own, with one endpoint for each node's bandwidth. Returns the first; the others follow.
  Endpoint add_network(const Network& network, std::span<const double> bytes_per_s, double speedup);
  /// Before the first flow.
  void seal();

  void set_bandwidth(Wire wire, double bytes_per_s);
  std::size_t wires_between(Endpoint source, Endpoint target) const;
  /// `on_end` runs as an event of `clock`.
  void start_flow(Endpoint source, Endpoint target, Bytes bytes, Clock& clock, std::function<void()> on_end);

 private:
  struct Parts;  // keeps SimGrid's heavy headers out of the rest
  std::unique_ptr<Parts> parts_;
};

}  // namespace dagcast
