#include "sim/model/workers/crowding.hpp"

#include <algorithm>

namespace dagcast {
namespace {

// A loss below this share of the kernel is made up for in one go, at the present speed.
constexpr double kLastShare = 0.01;

}  // namespace

Crowding::Crowding(const Machine& machine, bool has_collectives)
    : machine_(machine), kernels_(machine.workers().size()) {
  for (const DeviceGroup& group : machine.groups()) {
    groups_.push_back({group.cores.value_or(1) - 1.0});
    is_active_ |= group.cores > 1;
  }
  const bool overlaps = has_collectives && machine.runtime().program_order && machine.runtime().overlap_slowdown > 1;
  groups_.resize(groups_.size() + machine.accelerator_count(), {overlaps ? 1.0 : 0.0});
  is_active_ |= overlaps;
}

double Crowding::Group::busy_share() const {
  return neighbours > 0 ? std::clamp((busy - 1) / neighbours, 0.0, 1.0) : 0;
}

Crowding::Group& Crowding::advance(WorkerId worker, double now_s) {
  Group& group = groups_[worker < machine_.accelerator_count() ? machine_.groups().size() + worker
                                                               : machine_.workers()[worker].group];
  group.crowded_s += group.busy_share() * (now_s - std::exchange(group.updated_s, now_s));
  return group;
}

void Crowding::track(WorkerId worker, double now_s, double duration_s, double slowdown) {
  Group& group = advance(worker, now_s);
  ++group.busy;
  kernels_[worker] = {1 - 1 / slowdown, group.crowded_s, duration_s};
}

double Crowding::take_loss_s(WorkerId worker, double now_s) {
  const Group& group = advance(worker, now_s);
  Kernel& kernel = kernels_[worker];
  const double lost_s = kernel.lost_share *
                        std::min(kernel.duration_s, group.crowded_s - std::exchange(kernel.crowded_s, group.crowded_s));
  if (lost_s > kLastShare * kernel.duration_s) return lost_s;
  return lost_s / (1 - std::exchange(kernel.lost_share, 0) * group.busy_share());
}

}  // namespace dagcast
