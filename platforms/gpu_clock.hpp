#pragma once

#include <span>

#include "platforms/kernel_profile.hpp"

namespace dagcast {

/// A modelled kernel at the group's clock, with its draw if the group has a power model.
Cost cost_at_clock(const DeviceGroup& group, const KernelProfile& profile);

/// The draw at the group's clock, of a kernel that draws `power_w` without a power_cap or a frequency.
double forced_draw_w(const DeviceGroup& group, double power_w);

/// The draw of an idle worker, at the group's clock. Nothing if it is unknown.
std::optional<double> idle_draw_w(const DeviceGroup& group);

/// The clock of a GPU follows its mean draw over many kernels, and not each kernel's own. This sets the highest clock
/// at which the operations, each called so many times, keep within the power limit. They last at least `least_s`.
/// Returns false if even the lowest clock exceeds the power_cap.
bool settle_clock(DeviceGroup& group, std::span<const Operation> operations, std::span<const double> calls,
                  double least_s = 0);

}  // namespace dagcast
