#pragma once

#include <vector>

#include "platforms/machine.hpp"

namespace dagcast {

/// How a core's kernel is slowed by its busy neighbours. Its speed falls in a straight line with their number, from
/// 1 when alone to 1 / slowdown when all the group's `cores` are busy. An accelerator has one
/// such neighbour: its collectives, which take some of its multiprocessors and of its memory's bandwidth.
///
/// A kernel is first given the time that it needs alone. When that is up, `delay_s` says how much it has lost, and so
/// on until that is nothing. No worker has to be told when a neighbour starts or stops.
class Crowding {
 public:
  Crowding(const Machine& machine, bool has_collectives);

  void begin(WorkerId worker, double now_s, double duration_s, double slowdown) {
    if (is_active_) track(worker, now_s, duration_s, slowdown);
  }
  /// The time that the worker's kernel still needs, at least; 0 once it is done.
  double delay_s(WorkerId worker, double now_s) { return is_active_ ? take_loss_s(worker, now_s) : 0; }
  void end(WorkerId worker, double now_s) {
    if (is_active_) --advance(worker, now_s).busy;
  }
  void count_collective(WorkerId worker, double now_s, int change) {
    if (is_active_) advance(worker, now_s).busy += change;
  }

 private:
  struct Group {
    double neighbours = 0;
    int busy = 0;
    double updated_s = 0;
    double crowded_s = 0;  // the time so far, weighted by the share of a busy worker's neighbours that were busy

    double busy_share() const;
  };
  struct Kernel {
    double lost_share = 0;  // of its speed, when all neighbours are busy
    double crowded_s = 0;   // the group's, when last looked at
    double duration_s = 0;
  };

  Group& advance(WorkerId worker, double now_s);
  void track(WorkerId worker, double now_s, double duration_s, double slowdown);
  double take_loss_s(WorkerId worker, double now_s);

  const Machine& machine_;
  std::vector<Group> groups_;    // and then one for each accelerator
  std::vector<Kernel> kernels_;  // by worker
  bool is_active_ = false;
};

}  // namespace dagcast
