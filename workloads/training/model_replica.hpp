#pragma once

#include "core/graph/graph_builder.hpp"
#include "workloads/training/training_plan.hpp"

namespace dagcast {

/// One copy of a network's parameters, with their gradients, their optimiser's state and the tasks that update them.
class ModelReplica {
 public:
  ModelReplica(GraphBuilder& builder, const OperatorGraph& network, const TrainingPlan& plan);

  // A datum for each part. A parameter that is not trained has no gradient.
  const std::vector<DataId>& weights(ParameterId id) const { return parameters_[id].weights; }
  const std::vector<DataId>& gradient(ParameterId id) const { return parameters_[id].gradient; }
  Bytes parameter_bytes(ParameterId id) const { return parameters_[id].part_bytes * parameters_[id].weights.size(); }

  /// Gives each trained parameter a new gradient.
  void begin_step(std::uint32_t step);

  /// From `gradient`, which is the parameter's own unless it was all-reduced.
  void add_update(ParameterId id, const std::vector<DataId>& gradient);

 private:
  struct ParameterData {
    Bytes part_bytes = 0;
    std::vector<DataId> weights;
    std::vector<DataId> gradient;  // of the current step
    std::vector<DataId> state;
    OperationId update = kNoId;
    OperationId merge = kNoId;  // of one that is trained
    std::uint32_t task_stem = 0;
    std::uint32_t gradient_stem = 0;
  };

  void add_parameter(const Parameter& parameter, const TrainingPlan& plan);

  GraphBuilder& builder_;
  std::vector<ParameterData> parameters_;
  std::uint32_t step_ = 0;
};

}  // namespace dagcast
