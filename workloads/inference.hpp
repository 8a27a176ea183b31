#pragma once

#include "core/graph_builder.hpp"
#include "workloads/layer_graph.hpp"
#include "workloads/training_plan.hpp"

namespace dagcast {

/// Forward passes for a stream of requests, which the replicas take in turn. An earlier request has the higher
/// priority.
void add_inference(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan);

}  // namespace dagcast
