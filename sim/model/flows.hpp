#pragma once

#include <functional>
#include <span>

#include "core/ids.hpp"
#include "platforms/cluster.hpp"
#include "sim/model/clock.hpp"

namespace dagcast {

/// Flows of bytes over wires, which they share by max-min fairness. An engine supplies them. Wires have no latency:
/// whoever starts a flow waits that out first.
class Flows {
 public:
  using Endpoint = std::uint32_t;
  using Wire = std::uint32_t;

  virtual ~Flows() = default;

  /// The endpoints and wires that follow belong to a zone of their own. No flow leaves its zone.
  virtual void open_zone() = 0;
  virtual Endpoint add_endpoint() = 0;
  virtual Wire add_wire(double bytes_per_s) = 0;
  virtual void add_route(Endpoint source, Endpoint target, std::span<const Wire> wires) = 0;
  /// A zone of its own, with one endpoint for each card's bandwidth. Returns the first; the others follow.
  virtual Endpoint add_network(const Network& network, std::span<const double> bytes_per_s, double speedup) = 0;
  /// Before the first flow.
  virtual void seal() = 0;

  virtual void set_bandwidth(Wire wire, double bytes_per_s) = 0;
  /// `on_end` runs as an event of `clock`.
  virtual void start_flow(Endpoint source, Endpoint target, Bytes bytes, Clock& clock,
                          std::function<void()> on_end) = 0;
};

}  // namespace dagcast
