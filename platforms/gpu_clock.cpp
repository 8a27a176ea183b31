#include "platforms/gpu_clock.hpp"

#include <algorithm>
#include <cmath>

namespace dagcast {
namespace {

constexpr int kHalvings = 20;
// The memory has a supply of its own. An estimate of the share of a byte's energy that is spent there, and not on the
// chip.
constexpr double kOffChipShare = 0.5;

ClockPoint point_at(const PowerModel& model, double clock) {
  const double clock_hz = clock * model.clocks.back().clock_hz;
  const auto high = std::ranges::lower_bound(model.clocks, clock_hz, {}, &ClockPoint::clock_hz);
  if (high == model.clocks.end() || high == model.clocks.begin())
    return high == model.clocks.end() ? model.clocks.back() : *high;
  const ClockPoint& low = *(high - 1);
  const double position = (clock_hz - low.clock_hz) / (high->clock_hz - low.clock_hz);
  return {clock_hz, std::lerp(low.voltage, high->voltage, position),
          std::lerp(low.idle_share, high->idle_share, position)};
}

double bandwidth_share(const PowerModel& model, double clock) {
  const double knee = model.memory_clock_hz / model.clocks.back().clock_hz;
  return overlapped_s(1, knee) / overlapped_s(1, knee / clock);
}

/// One operation of the workload. Its profile is worked out once, since the search tries many clocks.
struct Load {
  const Operation* operation;
  double calls;
  std::optional<KernelProfile> profile;
};

bool keeps_within(const DeviceGroup& group, const std::vector<Load>& loads, double least_s, double limit_w) {
  double busy_s = 0;
  double energy_j = 0;
  for (const Load& load : loads) {
    const Cost cost =
        load.profile ? cost_at_clock(group, *load.profile) : cost_on(group, *load.operation).value_or(Cost{});
    busy_s += load.calls * cost.time_s;
    energy_j += load.calls * cost.time_s * cost.power_w.value_or(0);
  }
  const PowerModel& model = group.gpu.power.value();
  const double span_s = std::max(busy_s, least_s);
  return energy_j + (span_s - busy_s) * idle_draw_w(group).value() <=
         span_s * model.held_share * limit_w + model.burst_j;
}

/// The highest clock up to `high` that passes the test, or else the lowest that the GPU has.
template <class Test>
double highest_clock(const PowerModel& model, double high, Test passes) {
  if (passes(high)) return high;
  double low = model.clocks.front().clock_hz / model.clocks.back().clock_hz;
  for (int step = 0; step < kHalvings; ++step) {
    const double middle = (low + high) / 2;
    (passes(middle) ? low : high) = middle;
  }
  return low;
}

}  // namespace

std::optional<double> idle_draw_w(const DeviceGroup& group) {
  if (!group.gpu.power) return group.idle_power_w;
  return group.idle_power_w.value() * point_at(*group.gpu.power, group.gpu.clock).idle_share;
}

double forced_draw_w(const DeviceGroup& group, double power_w) {
  const GpuModel& gpu = group.gpu;
  const ClockPoint own = point_at(gpu.power.value(), gpu.clock);
  const ClockPoint unforced = point_at(gpu.power.value(), gpu.unforced_clock);
  const double added_w = power_w - group.idle_power_w.value() * unforced.idle_share;
  return idle_draw_w(group).value() +
         added_w * gpu.clock / gpu.unforced_clock * std::pow(own.voltage / unforced.voltage, 2);
}

Cost cost_at_clock(const DeviceGroup& group, const KernelProfile& profile) {
  const double clock = group.gpu.clock;
  const std::optional<PowerModel>& model = group.gpu.power;
  Cost cost{profile.time_s(clock, model ? bandwidth_share(*model, clock) : 1), profile.source};
  cost.tail_s = (profile.latency_s + profile.empty_s) / clock;
  if (!model || cost.time_s == 0) return cost;
  const double squared_voltage = std::pow(point_at(*model, clock).voltage, 2);
  const double energy_j =
      squared_voltage * (model->active_w * clock * cost.time_s + model->joules_per_flop * profile.flops +
                         model->joules_per_tensor_flop * profile.tensor_flops) +
      std::lerp(squared_voltage, 1, kOffChipShare) * model->joules_per_byte * profile.bytes;
  cost.power_w = idle_draw_w(group).value() + energy_j / cost.time_s;
  return cost;
}

bool settle_clock(DeviceGroup& group, std::span<const Operation> operations, std::span<const double> calls,
                  double least_s) {
  GpuModel& gpu = group.gpu;
  if (!gpu.power) return true;
  // A speedup stands for a chip that does more for the same power.
  const double speedup = std::exchange(group.speedup, 1);
  std::vector<Load> loads;
  for (std::size_t index = 0; index < operations.size(); ++index) {
    if (calls[index] > 0)
      loads.push_back({&operations[index], calls[index], deciding_profile(group, operations[index])});
  }
  const std::optional<double> cap_w = group.power.cap_w;
  const double board_w = gpu.power_limit_w.value_or(INFINITY);
  gpu.unforced_clock = highest_clock(*gpu.power, 1, [&](double clock) {
    gpu.clock = gpu.unforced_clock = clock;
    return keeps_within(group, loads, least_s, board_w) ||
           std::ranges::none_of(loads, [](const Load& load) { return load.profile.has_value(); });
  });
  const double locked = group.power.frequency_hz.value_or(INFINITY) / gpu.power->clocks.back().clock_hz;
  gpu.clock = highest_clock(*gpu.power, std::min(gpu.unforced_clock, locked), [&](double clock) {
    gpu.clock = clock;
    return !cap_w || keeps_within(group, loads, least_s, *cap_w);
  });
  const bool meets_cap = !cap_w || keeps_within(group, loads, least_s, *cap_w);
  group.speedup = speedup;
  return meets_cap;
}

}  // namespace dagcast
