#pragma once

#include "workloads/training/training_plan.hpp"

namespace dagcast {

std::vector<OptionInfo> parallel_options();
/// Once the plan has its batch, and whether it has a backward pass.
void read_parallelism(const Options& options, TrainingPlan& plan);

}  // namespace dagcast
