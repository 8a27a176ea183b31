#pragma once

#include "core/graph/task_graph.hpp"
#include "workloads/training/layer_graph.hpp"
#include "workloads/training/training_plan.hpp"

namespace dagcast {

/// What a network brings beside its operators.
struct NetworkExtras {
  std::vector<std::string> warnings = {};
  std::optional<std::string> model_json = {};  // for dagcast_measure.py: empty if it cannot; by default from the layers
};

/// Expands a network into tasks: for each micro-batch the forward pass, the loss and the backward pass, then for each
/// step one update per parameter. A plan that serves requests gets forward passes only.
TaskGraph build_training_graph(const LayerGraph& network, const TrainingPlan& plan, NetworkExtras extras = {});

/// The same for operators that have their backward pass already.
TaskGraph build_training_graph(OperatorGraph network, const TrainingPlan& plan, const NetworkExtras& extras);

}  // namespace dagcast
