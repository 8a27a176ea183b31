#include "workloads/training/training_graph.hpp"

#include <algorithm>
#include <cmath>

#include "workloads/training/inference.hpp"
#include "workloads/training/model_replica.hpp"
#include "workloads/training/parallel_training.hpp"
#include "workloads/training/training_loop.hpp"

namespace dagcast {
namespace {

class TrainingExpansion {
 public:
  TrainingExpansion(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan)
      : network_(network),
        plan_(plan),
        builder_(builder),
        pass_(builder, network, plan),
        model_(builder, network, plan),
        loop_(builder, network, plan, pass_, estimate_tasks_per_step()) {}

  void add() {
    loop_.run([this](const TrainingLoop::Step& step) { add_step(step); });
    // With all micro-batches alive, memory is no concern, and the longest path should go first.
    builder_.use_priorities(plan_.in_flight == kAllInFlight ? GraphBuilder::Priorities::critical_path
                                                            : GraphBuilder::Priorities::earliest_first);
  }

 private:
  double estimate_tasks_per_step() const {
    const double microbatches =
        std::ceil(static_cast<double>(std::min(plan_.batch, plan_.samples)) / static_cast<double>(plan_.microbatch));
    return microbatches * pass_.estimate_task_count() + static_cast<double>(network_.parameters().size());
  }

  // Micro-batches go through the layers in waves: of one, or by layer of all that may be in flight.
  void add_step(const TrainingLoop::Step& step) {
    model_.begin_step(step.number);
    if (plan_.is_by_layer && !step.is_first) pause_to_clear(network_.layers().at(1), step.batch);
    const std::size_t wave_size = plan_.is_by_layer ? *plan_.in_flight : 1;
    std::vector<Flow> wave;
    std::uint32_t index = 0;
    for (std::uint64_t done = 0; done < step.batch; done += plan_.microbatch) {
      const Microbatch microbatch{step.number, index++, std::min(plan_.microbatch, step.batch - done),
                                  step.batch <= plan_.microbatch};
      wave.push_back(pass_.begin(microbatch, loop_.take(microbatch), model_.parameters()));
      const bool is_last = done + plan_.microbatch >= step.batch;
      if (is_last || wave.size() == wave_size) add_passes(std::exchange(wave, {}), is_last);
    }
    // The last layer's gradient is complete first.
    for (auto id = static_cast<ParameterId>(network_.parameters().size()); !plan_.is_by_layer && id-- > 0;)
      model_.add_update(id);
  }

  void add_passes(std::vector<Flow> wave, bool ends_step) {
    const std::vector<Layer>& layers = network_.layers();
    std::uint64_t samples = 0;
    for (const Flow& flow : wave) samples += flow.microbatch.samples;
    for (LayerId id = 1; id < layers.size(); ++id) {
      for (Flow& flow : wave) pass_.forward(flow, id);
    }
    for (Flow& flow : wave) pass_.loss(flow);
    for (auto id = static_cast<LayerId>(layers.size() - 1); id > 0; --id) {
      const Layer& layer = layers[id];
      if (plan_.is_by_layer && layer.pauses_backward) pause_to_clear(layer, samples);
      for (Flow& flow : wave) pass_.backward(flow, id);
      if (plan_.is_by_layer && ends_step && layer.parameter != kNoId &&
          &*std::ranges::find(layers, layer.parameter, &Layer::parameter) == &layer)
        model_.add_update(layer.parameter);
    }
    for (const Flow& flow : wave) pass_.end(flow);
  }

  void pause_to_clear(const Layer& layer, std::uint64_t samples) {
    builder_.annotations().pauses.push_back(
        {builder_.next_task(),
         tensor_bytes(element_count(layer.output) * static_cast<double>(samples), plan_.precision)});
  }

  const LayerGraph& network_;
  const TrainingPlan& plan_;
  GraphBuilder& builder_;
  MicrobatchPass pass_;
  ModelReplica model_;
  TrainingLoop loop_;
};

}  // namespace

TaskGraph build_training_graph(const LayerGraph& network, const TrainingPlan& plan,
                               const std::vector<std::string>& warnings) {
  if (network.parameters().empty() && !plan.serving) reject("the network has no parameters to train");
  GraphBuilder builder;
  for (const std::string& warning : warnings) builder.warn(warning);
  builder.set_parameter_count(network.parameter_count());
  builder.annotations().ranks_keep_order = plan.has_ranks;
  // A pipeline's schedule keeps its own limit.
  builder.annotations().in_flight = plan.stages > 1 ? kAllInFlight : plan.in_flight;
  if (plan.serving) {
    add_inference(builder, network, plan);
  } else if (plan.has_ranks) {
    add_parallel_training(builder, network, plan);
  } else {
    TrainingExpansion(builder, network, plan).add();
  }
  return std::move(builder).build();
}

}  // namespace dagcast
