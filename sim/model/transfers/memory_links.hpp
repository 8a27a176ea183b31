#pragma once

#include <deque>
#include <functional>

#include "platforms/machine.hpp"
#include "sim/model/flows.hpp"
#include "sim/model/memory/driver_habits.hpp"

namespace dagcast {

/// The links within one machine. Each direction between two memories carries one transfer at a time, in order. A
/// transfer first waits out its latency, then takes a max-min fair share of its link and buses.
class MemoryLinks {
 public:
  /// Receives the token of a finished transfer, and the date at which it had the link.
  using ArrivalHandler = std::function<void(std::uint32_t token, double start_s)>;

  MemoryLinks(const Machine& machine, std::uint32_t like_ranks, const DriverHabits& habits, Flows& flows, Clock& clock,
              ArrivalHandler on_arrival);

  Flows::Endpoint endpoint(MemoryId memory) const { return endpoints_[memory]; }

  /// A communication library has streams of its own, so its transfers do not take turns as the driver's do.
  /// `gaps_s` is a time for which it leaves the link unused, spread over its length.
  void send(RouteId route, Bytes bytes, double earliest_s, std::uint32_t token, bool is_by_library, double gaps_s);
  /// Of the transfers that were sent and have not ended.
  Bytes pending_bytes(RouteId route) const;
  /// Calls `then` once the transfers sent so far have ended; at once if there are none.
  void after_current_transfers(std::function<void()> then);

 private:
  struct Transfer {
    const Route* route;
    Bytes bytes;
    double start_s;
    std::uint64_t serial;
    double gaps_s;
    Turns turns;
    std::uint32_t token;
    int blockers = 0;
  };

  static bool must_wait(const Transfer& later, const Transfer& earlier);
  std::vector<Transfer>::iterator find(std::uint32_t token);
  void begin(Transfer& transfer);
  void narrow_link(const Transfer& transfer, double gaps_s);
  void flow(std::uint32_t token);
  void finish(std::uint32_t token);
  void lift_barriers();

  const Machine& machine_;
  const DriverHabits& habits_;
  Flows& flows_;
  Clock& clock_;
  ArrivalHandler on_arrival_;
  std::vector<Flows::Endpoint> endpoints_;  // by memory
  std::vector<Flows::Wire> own_wires_;      // by route
  std::vector<Transfer> pending_;           // in order of issue; a few per link at most
  std::uint64_t sent_ = 0;
  std::deque<std::pair<std::uint64_t, std::function<void()>>> barriers_;
};

}  // namespace dagcast
