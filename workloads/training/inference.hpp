#pragma once

#include "core/graph/graph_builder.hpp"
#include "workloads/training/layer_graph.hpp"
#include "workloads/training/training_plan.hpp"

namespace dagcast {

/// Forward passes for a stream of requests, which the replicas take in turn. An earlier request has the higher
/// priority.
void add_inference(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan);

}  // namespace dagcast
