#pragma once

#include "workloads/training/training_plan.hpp"

namespace dagcast {

/// One micro-batch's way through one of a stage's runs of layers.
struct Turn {
  std::uint32_t microbatch;
  std::uint32_t chunk;
  bool is_backward;
};

/// What a stage does in a step of so many micro-batches, in order.
std::vector<Turn> order_turns(const TrainingPlan& plan, std::uint32_t stage, std::uint32_t microbatches);

}  // namespace dagcast
