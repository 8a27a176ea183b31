#pragma once

#include "workloads/training/task_emitter.hpp"

namespace dagcast {

/// A run of layers that one device works on.
struct Stage {
  /// One way through it.
  struct Pass {
    OperatorRange operators;
    std::vector<TensorId> arriving;  // what it reads from other stages, or as the input
  };
  Pass forward;  // with the loss, if the stage is the last
  Pass backward;
};

struct Stages {
  std::vector<Stage> stages;
  std::vector<std::uint32_t> of_parameters;  // that of its first layer
};

/// Cuts a network into stages of about the same work. Raises InputError if it has too few layers.
Stages cut_into_stages(const OperatorGraph& network, const TrainingPlan& plan);

}  // namespace dagcast
