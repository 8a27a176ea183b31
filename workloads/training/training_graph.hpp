#pragma once

#include "core/graph/task_graph.hpp"
#include "workloads/training/layer_graph.hpp"
#include "workloads/training/training_plan.hpp"

namespace dagcast {

/// Expands a network into tasks: for each micro-batch the forward pass, a cross-entropy loss and the backward pass,
/// then for each step one update per parameter. A plan that serves requests gets forward passes only.
TaskGraph build_training_graph(const LayerGraph& network, const TrainingPlan& plan,
                               const std::vector<std::string>& warnings = {});

}  // namespace dagcast
