#pragma once

#include "workloads/training/microbatch_pass.hpp"

namespace dagcast {

/// One copy of a network's parameters, with their gradients, their optimiser's state and the tasks that update them.
class ModelReplica {
 public:
  ModelReplica(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan);

  const std::vector<ParameterData>& parameters() const { return parameters_; }
  Bytes parameter_bytes(ParameterId id) const { return updates_[id].part_bytes * parameters_[id].weights.size(); }

  /// Gives each parameter a new gradient.
  void begin_step(std::uint32_t step);
  /// From `gradient`, which is the parameter's own unless it was all-reduced.
  void add_update(ParameterId id, const Tensor& gradient);
  void add_update(ParameterId id) { add_update(id, parameters_[id].gradient); }

 private:
  struct Update {
    OperationId operation;
    OperationId merge;
    Bytes part_bytes;
    std::uint32_t task_stem;
    std::uint32_t gradient_stem;
    std::vector<DataId> state;
  };

  void add_parameter(const Parameter& parameter, const TrainingPlan& plan);

  GraphBuilder& builder_;
  std::vector<Update> updates_;
  std::vector<ParameterData> parameters_;
  std::uint32_t step_ = 0;
};

}  // namespace dagcast
