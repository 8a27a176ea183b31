#include "sim/model/starpu/starpu_parts.hpp"

namespace dagcast {
namespace {

/// The drivers of StarPU. Its versions differ, so the runtime's settings switch each habit.
class StarpuHabits final : public DriverHabits {
 public:
  explicit StarpuHabits(const RuntimeSettings& settings) : settings_(settings) {}

  bool may_evict(Urgency urgency, bool is_mid_kernel, bool policy_follows_plans) const override {
    return (urgency == Urgency::fetch || settings_.prefetch_evicts ||
            (policy_follows_plans && settings_.prefetch_evicts_by_plan)) &&
           !(is_mid_kernel && settings_.eviction_waits_for_kernel);
  }
  bool stops_for_write_backs() const override { return settings_.write_back_blocks_worker; }
  Turns turns_of(const Route& route) const override {
    const bool blocks = settings_.peer_copies_block_uploads && route.source != kHostRam && route.target != kHostRam;
    return blocks ? Turns{route.target, {route.source, route.target}} : Turns{route.target};
  }
  // It first sees to its tasks, which takes a poll of each of its two memories.
  double next_pass_s(double free_at_s) const override { return free_at_s + 2 * settings_.poll_overhead_s; }

  bool prefetch_is_a_use() const override { return settings_.prefetch_refreshes_recency; }
  bool shares_prefetches() const override { return settings_.prefetches_share_requests; }
  bool prefetch_takes_ownership() const override { return settings_.prefetch_takes_ownership; }
  bool keeps_hold(Access access) const override {
    return settings_.prefetched_outputs_stay_held && !access.needs_value();
  }

 private:
  const RuntimeSettings& settings_;
};

}  // namespace

std::unique_ptr<DriverHabits> choose_driver_habits(const RuntimeSettings& settings) {
  if (spell_settings(settings) == spell_settings({})) return std::make_unique<DriverHabits>();
  return std::make_unique<StarpuHabits>(settings);
}

}  // namespace dagcast
