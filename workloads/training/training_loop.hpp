#pragma once

#include "workloads/training/batch_schedule.hpp"

namespace dagcast {

/// The steps of a training run: first the warm-up, then the counted steps. A long run gets only its first steps, from
/// which its result is extrapolated. Raises InputError if the graph would be too large.
void add_training_steps(GraphBuilder& builder, std::vector<OperatorGraph> stages, const TrainingPlan& plan);

/// Forward passes for a stream of requests, which the replicas take in turn. An earlier request has the higher
/// priority.
void add_requests(GraphBuilder& builder, std::vector<OperatorGraph> stages, const TrainingPlan& plan);

}  // namespace dagcast
