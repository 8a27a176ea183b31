#pragma once

#include "workloads/training/microbatch_pass.hpp"

namespace dagcast {

/// A network cut into runs of layers with about the same work, and the passes of a micro-batch through each.
class PipelineStages {
 public:
  /// Raises InputError if the network has too few layers.
  PipelineStages(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan, MicrobatchPass& pass);

  std::uint32_t count() const { return static_cast<std::uint32_t>(firsts_.size() - 1); }
  /// That of its first layer.
  std::uint32_t stage_of(ParameterId parameter) const { return parameter_stages_[parameter]; }

  // Each begins with a communication task that fetches what other stages made, so that it arrives while the stage
  // works. They return the first task after that one.
  TaskId forward(Flow& flow, std::uint32_t stage);
  TaskId backward(Flow& flow, std::uint32_t stage);

 private:
  void receive(const Flow& flow, const std::vector<Tensor>& tensors);

  GraphBuilder& builder_;
  const std::vector<Layer>& layers_;
  MicrobatchPass& pass_;
  std::vector<LayerId> firsts_;  // and one past the last layer
  std::vector<std::uint32_t> parameter_stages_;
};

}  // namespace dagcast
