#include "workloads/training_graph.hpp"

#include <algorithm>
#include <cmath>

#include "workloads/data_set.hpp"
#include "workloads/inference.hpp"
#include "workloads/model_replica.hpp"
#include "workloads/parallel_training.hpp"

namespace dagcast {
namespace {

class TrainingExpansion {
 public:
  TrainingExpansion(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan)
      : network_(network),
        plan_(plan),
        builder_(builder),
        pass_(builder, network, plan),
        model_(builder, network, plan) {}

  void add() {
    const double microbatches =
        std::ceil(static_cast<double>(std::min(plan_.batch, plan_.samples)) / static_cast<double>(plan_.microbatch));
    check_task_count(plan_.step_count() *
                     (microbatches * pass_.estimate_task_count() + static_cast<double>(network_.parameters().size())));
    data_set_.for_each_batch([this](std::uint64_t batch) { add_step(batch); });
    builder_.use_critical_path_priorities();
  }

 private:
  void add_step(std::uint64_t batch) {
    model_.begin_step(step_);
    if (plan_.is_by_layer && step_ > 0) pause_to_clear(network_.layers().at(1), batch);
    std::vector<Flow> flows;
    std::uint32_t index = 0;
    for (std::uint64_t done = 0; done < batch; done += plan_.microbatch) {
      const Microbatch microbatch{step_, index++, std::min(plan_.microbatch, batch - done), batch <= plan_.microbatch};
      flows.push_back(pass_.begin(microbatch, data_set_.take(microbatch), model_.parameters()));
      if (!plan_.is_by_layer) add_passes(std::exchange(flows, {}), batch);
    }
    if (plan_.is_by_layer) add_passes(std::move(flows), batch);
    // The last layer's gradient is complete first.
    for (auto id = static_cast<ParameterId>(network_.parameters().size()); !plan_.is_by_layer && id-- > 0;)
      model_.add_update(id);
    ++step_;
  }

  void add_passes(std::vector<Flow> flows, std::uint64_t batch) {
    const std::vector<Layer>& layers = network_.layers();
    for (LayerId id = 1; id < layers.size(); ++id) {
      for (Flow& flow : flows) pass_.forward(flow, id);
    }
    for (Flow& flow : flows) pass_.loss(flow);
    for (auto id = static_cast<LayerId>(layers.size() - 1); id > 0; --id) {
      const Layer& layer = layers[id];
      if (plan_.is_by_layer && layer.pauses_backward) pause_to_clear(layer, batch);
      for (Flow& flow : flows) pass_.backward(flow, id);
      if (plan_.is_by_layer && layer.parameter != kNoId &&
          &*std::ranges::find(layers, layer.parameter, &Layer::parameter) == &layer)
        model_.add_update(layer.parameter);
    }
    for (const Flow& flow : flows) pass_.end(flow);
  }

  void pause_to_clear(const Layer& layer, std::uint64_t batch) {
    builder_.pause(tensor_bytes(element_count(layer.output) * static_cast<double>(batch), plan_.precision));
  }

  const LayerGraph& network_;
  const TrainingPlan& plan_;
  GraphBuilder& builder_;
  MicrobatchPass pass_;
  ModelReplica model_;
  DataSet data_set_{plan_, pass_};
  std::uint32_t step_ = 0;
};

}  // namespace

TaskGraph build_training_graph(const LayerGraph& network, const TrainingPlan& plan,
                               const std::vector<std::string>& warnings) {
  if (network.parameters().empty() && !plan.serving) reject("the network has no parameters to train");
  GraphBuilder builder;
  for (const std::string& warning : warnings) builder.warn(warning);
  builder.set_parameter_count(network.parameter_count());
  if (plan.serving) {
    add_inference(builder, network, plan);
  } else if (plan.is_parallel()) {
    add_parallel_training(builder, network, plan);
  } else {
    TrainingExpansion(builder, network, plan).add();
  }
  return std::move(builder).build();
}

}  // namespace dagcast
