#include "workloads/training/pipeline_stages.hpp"

#include <algorithm>

namespace dagcast {
namespace {

double nominal_work(const Layer& layer, const TrainingPlan& plan) {
  if (layer.forward_kernel.empty()) return 0;
  Shape shape = layer.dimensions;
  shape[0] *= plan.microbatch;
  return kernel_work(*find_kernel(layer.forward_kernel), shape, plan.precision).nominal_flops();
}

}  // namespace

PipelineStages::PipelineStages(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan,
                               MicrobatchPass& pass)
    : builder_(builder),
      layers_(network.layers()),
      pass_(pass),
      firsts_{1},
      parameter_stages_(network.parameters().size(), kNoId) {
  const auto end = static_cast<LayerId>(layers_.size());
  if (plan.stages >= end) reject("{} stages are more than the network's {} layers", plan.stages, end - 1);
  double total = 0;
  for (const Layer& layer : layers_) total += nominal_work(layer, plan);
  // A layer goes to the stage in which its middle falls, but no stage stays empty.
  double done = 0;
  for (LayerId id = 1; id < end; ++id) {
    const double work = nominal_work(layers_[id], plan);
    const std::size_t missing = plan.stages - firsts_.size();
    const bool is_due = (done + work / 2) * plan.stages > total * static_cast<double>(firsts_.size());
    if (id > 1 && missing > 0 && (is_due || end - id == missing)) firsts_.push_back(id);
    done += work;
    if (const ParameterId own = layers_[id].parameter; own != kNoId && parameter_stages_[own] == kNoId)
      parameter_stages_[own] = firsts_.size() - 1;
  }
  firsts_.push_back(end);
}

void PipelineStages::receive(const Flow& flow, const std::vector<Tensor>& tensors) {
  std::vector<Access> accesses;
  for (const Tensor& tensor : tensors) {
    for (const DataId data : tensor) accesses.push_back({data, AccessMode::read});
  }
  if (accesses.empty() || count() == 1) return;
  const Label label{builder_.stem("fetch"), {flow.microbatch.step, flow.microbatch.index, kNoId}};
  builder_.add_task({builder_.operation({.kernel = std::string(kCommunication)}), flow.priority, label}, accesses);
}

TaskId PipelineStages::forward(Flow& flow, std::uint32_t stage) {
  std::vector<Tensor> inputs;
  for (LayerId id = firsts_[stage]; id < firsts_[stage + 1]; ++id) {
    for (const LayerId input : layers_[id].inputs) inputs.push_back(flow.outputs[input]);
  }
  receive(flow, inputs);
  const TaskId first = builder_.next_task();
  for (LayerId id = firsts_[stage]; id < firsts_[stage + 1]; ++id) pass_.forward(flow, id);
  return first;
}

TaskId PipelineStages::backward(Flow& flow, std::uint32_t stage) {
  std::vector<Tensor> gradients;
  for (LayerId id = firsts_[stage]; id < firsts_[stage + 1] && stage + 1 < count(); ++id)
    gradients.insert(gradients.end(), flow.gradients[id].begin(), flow.gradients[id].end());
  receive(flow, gradients);
  const TaskId first = builder_.next_task();
  for (LayerId id = firsts_[stage + 1]; id-- > firsts_[stage];) pass_.backward(flow, id);
  return first;
}

}  // namespace dagcast
