#pragma once

#include <span>

#include "sim/results/critical_path.hpp"

namespace dagcast {

/// When a task of a rank that keeps its order could have begun, and when its host had issued it.
struct Pacing {
  double ready_s = 0;
  double issued_s = 0;
  // Of a repeat. The rest of its time is the host's.
  double compute_s = 0;
  double communication_s = 0;
  double least_s = 0;  // of its kernels, with nothing to slow them
};

/// Gives each moment of one rank's time to its cause. It takes the rank's tasks in their order.
class TimeSplitter {
 public:
  TimeSplitter(const TaskGraph& graph, std::span<const TaskSpan> spans, const IdTable<Pacing>& pacings, double start_s)
      : graph_(graph), spans_(spans), pacings_(pacings), date_s_(start_s) {}

  void add(TaskId task);
  /// The rank has nothing more to do until then.
  void finish(double end_s);
  const StepParts& parts() const { return parts_; }

 private:
  void advance(double StepParts::*part, double until_s);
  bool joins_stages(const Collective& call) const;

  const TaskGraph& graph_;
  std::span<const TaskSpan> spans_;
  const IdTable<Pacing>& pacings_;
  StepParts parts_;
  double date_s_;
  double other_stage_came_s_ = 0;
  double collectives_end_s_ = 0;
};

}  // namespace dagcast
