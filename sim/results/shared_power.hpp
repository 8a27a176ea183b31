#pragma once

#include <span>
#include <vector>

#include "platforms/machine.hpp"
#include "sim/results/critical_path.hpp"

namespace dagcast {

/// A change in the power that a group's workers share.
struct PowerStep {
  double date_s;
  double change_w;
};

/// In order of time; none unless the group has a curve over its busy workers.
std::vector<PowerStep> shared_power_steps(const Machine& machine, GroupId group, std::span<const TaskSpan> spans);

}  // namespace dagcast
