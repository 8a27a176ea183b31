#pragma once

#include "core/graph/graph_builder.hpp"
#include "workloads/training/layer_graph.hpp"
#include "workloads/training/training_plan.hpp"

namespace dagcast {

/// Data- and pipeline-parallel training. Stage s of replica r has rank r * stages + s, and runs its tasks in the order
/// of submission. The replicas' gradients are all-reduced in buckets, each as soon as it is complete.
void add_parallel_training(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan);

}  // namespace dagcast
