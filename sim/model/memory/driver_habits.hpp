#pragma once

#include <array>

#include "core/graph/access.hpp"
#include "platforms/machine.hpp"

namespace dagcast {

/// From the most to the least urgent.
enum class Urgency : std::uint8_t { fetch, prefetch, background };

/// Transfers on two different routes wait for each other if one of them blocks the memory that the other loads.
struct Turns {
  static constexpr MemoryId kBlocksNothing = kNoId - 1;

  MemoryId loaded = kNoId;
  std::array<MemoryId, 2> blocked{kBlocksNothing, kBlocksNothing};

  bool meet(const Turns& other) const {
    return blocked[0] == other.loaded || blocked[1] == other.loaded || other.blocked[0] == loaded ||
           other.blocked[1] == loaded;
  }
};

/// How the threads that move a runtime's data depart from what the hardware allows. This class has no such habit; a
/// runtime's own overrides what differs.
class DriverHabits {
 public:
  virtual ~DriverHabits() = default;

  /// Whether a request may choose victims on a device now. `is_mid_kernel`: one runs there, and none has just ended.
  virtual bool may_evict(Urgency /*urgency*/, bool /*is_mid_kernel*/, bool /*policy_follows_plans*/) const {
    return true;
  }
  /// Whether a device's worker does nothing else while a victim is written back.
  virtual bool stops_for_write_backs() const { return false; }
  virtual Turns turns_of(const Route& /*route*/) const { return {}; }
  /// When a driver that has spent time on an allocation next looks at its queues, if its thread is free from that date.
  virtual double next_pass_s(double /*free_at_s*/) const { return 0; }

  /// Whether a prefetch that finds its datum there counts as a use.
  virtual bool prefetch_is_a_use() const { return true; }
  /// Whether a prefetch joins another request for the same copy, and ends with it.
  virtual bool shares_prefetches() const { return false; }
  /// Whether a finished prefetch for a task that writes invalidates the datum's other copies at once.
  virtual bool prefetch_takes_ownership() const { return false; }
  /// Whether a prefetched copy stays closed to other prefetches after its task is popped.
  virtual bool keeps_hold(Access /*access*/) const { return false; }
};

}  // namespace dagcast
