#pragma once

#include <array>
#include <map>
#include <vector>

#include "core/graph/graph_builder.hpp"
#include "workloads/training/layer_graph.hpp"
#include "workloads/training/training_plan.hpp"

namespace dagcast {

/// A tensor is one datum for each task that writes a slice of it.
using Tensor = std::vector<DataId>;

struct ParameterData {
  Tensor weights;
  Tensor gradient;  // of the current step
};

struct Microbatch {
  std::uint32_t step;
  std::uint32_t index;
  std::uint64_t samples;
  bool is_whole_batch;
};

struct Samples {
  DataId input;
  DataId labels;
};

/// One micro-batch on its way through the network.
struct Flow {
  Microbatch microbatch;
  Samples samples;
  const std::vector<ParameterData>* parameters;
  std::vector<Tensor> outputs;                 // by layer
  std::vector<std::vector<Tensor>> gradients;  // by layer, one contribution from each reader
  std::uint32_t serial;                        // among all the graph's micro-batches
  std::int32_t priority = 0;
  TaskId latest_backward = kNoId;
  std::vector<TaskId> recent_weight_tasks = {};
};

/// Adds the forward pass, loss and backward pass of micro-batches, a layer at a time.
class MicrobatchPass {
 public:
  MicrobatchPass(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan);

  double estimate_task_count() const;
  /// Of the tasks added so far, without recomputation.
  double model_flops() const { return model_flops_; }
  Samples add_samples(const Microbatch& microbatch);
  Flow begin(const Microbatch& microbatch, Samples samples, const std::vector<ParameterData>& parameters);
  /// For each layer but the input, in order.
  void forward(Flow& flow, LayerId id);
  void loss(Flow& flow);
  /// For the same layers, in reverse.
  void backward(Flow& flow, LayerId id);
  void end(const Flow& flow);

 private:
  enum Phase : std::uint8_t { kForward, kRecompute, kBackward, kWeights, kSum, kPhaseCount };

  struct LayerState {
    bool needs_gradient = false;  // some parameter lies upstream
    bool is_checkpoint = true;    // its output is kept for the backward pass, not recomputed
    bool is_in_place = false;     // its output overwrites its first input
    std::array<std::uint32_t, kPhaseCount> task_stems{};
    std::uint32_t output_stem = 0;
    std::uint32_t gradient_stem = 0;
    std::map<std::pair<Phase, std::uint64_t>, OperationId> operations;  // by phase and samples
  };

  void choose_checkpoints();
  void choose_in_place_layers();
  void add_forward(LayerId id, Phase phase);
  void hold_back(TaskId recomputation);
  const Tensor& kept_output(LayerId id);
  Tensor sum_gradients(LayerId id);
  void add_input_backward(LayerId id, const Tensor& gradient);
  void add_weights_backward(LayerId id, const Tensor& gradient);

  std::uint32_t task_count(LayerId id, Phase phase) const;
  OperationId operation(LayerId id, Phase phase);
  Label label(std::uint32_t stem, std::uint32_t part, std::uint32_t parts) const;
  Tensor new_tensor(LayerId shaped_like, std::uint32_t stem, std::uint32_t parts);
  void use(const Tensor& tensor, Role role, AccessMode mode, std::uint32_t part = 0, std::uint32_t parts = 1);
  AccessMode gradient_mode(ParameterId parameter) const;
  TaskId submit(LayerId id, Phase phase, std::uint32_t part);
  TaskId submit(const Task& task, bool is_recomputation);

  GraphBuilder& builder_;
  const LayerGraph& network_;
  const std::vector<Layer>& layers_;
  const TrainingPlan& plan_;
  std::vector<LayerState> states_;
  std::vector<int> parameter_users_;

  std::uint32_t microbatches_ = 0;
  double model_flops_ = 0;
  Flow* flow_ = nullptr;          // of the current call
  std::vector<Access> accesses_;  // of the task being put together
};

}  // namespace dagcast
