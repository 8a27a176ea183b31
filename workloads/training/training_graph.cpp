#include "workloads/training/training_graph.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "workloads/training/passes.hpp"
#include "workloads/training/training_loop.hpp"

namespace dagcast {
namespace {

std::string json_list(const auto& numbers) {
  std::vector<std::string> items;
  for (const auto number : numbers) items.push_back(std::to_string(number));
  return "[" + join(items) + "]";
}

std::string layers_json(const LayerGraph& network) {
  std::vector<std::string> items;
  for (const Layer& layer : std::span(network.layers()).subspan(1)) {
    if (layer.function.empty() || layer.split > 1) return "";
    items.push_back(fmt::format(R"({{"call": {}, "inputs": {}}})", layer.function, json_list(layer.inputs)));
  }
  return fmt::format(R"({{"sample": {}, "tokens": {}, "layers": [{}]}})", json_list(network.layers().front().output),
                     network.takes_tokens(), join(items));
}

// The real step is a plain one on one device, which may recompute whole blocks.
std::string step_json(const std::string& model_json, const TrainingPlan& plan, bool has_blocks) {
  const bool is_plain = plan.mesh.ranks() == 1 && plan.offload == Offload{} && !plan.gradient_precision &&
                        plan.vocabulary_multiple == 1 && !(plan.recompute.by_block && plan.recompute.is_reentrant) &&
                        !plan.serving && !plan.is_by_layer && !plan.has_fp8_products && plan.loss_chunks == 1 &&
                        plan.adapter_rank == 0 && plan.frozen_blocks == 0 && plan.frozen_layers.empty() &&
                        plan.recompute.regions.empty() && !plan.recompute.by_segment &&
                        (has_blocks || !plan.recompute.by_block);
  if (model_json.empty() || !is_plain) return "";
  return fmt::format(
      R"({{"batch": {}, "microbatch": {}, "precision": "{}", "state": "{}", "optimizer": "{}", "backward": {}, )"
      R"("sums_output": {}, "recompute": {}, "model": {}}})",
      std::min(plan.batch, plan.samples), plan.microbatch, precision_name(plan.precision),
      precision_name(plan.state_precision), plan.optimizer.name, plan.has_backward, plan.loss == Loss::sum,
      plan.recompute.by_block, model_json);
}

std::vector<OperatorGraph> apply_passes(OperatorGraph network, const TrainingPlan& plan) {
  prune(network, plan);
  if (plan.has_fp8_products) use_fp8(network);
  if (plan.loss_chunks > 1) chunk_loss(network, plan.loss_chunks);
  Recomputation again = plan.recompute;
  if (plan.is_sequence_parallel && plan.gathers_again) again.regions.insert(Region::gathered);
  recompute(network, again);
  work_in_place(network);
  std::vector<OperatorGraph> stages = split_stages(std::move(network), plan);
  for (OperatorGraph& stage : stages) {
    if (plan.mesh.tensor > 1 && plan.overlaps_tensor) overlap_tensor_collectives(stage);
    if (plan.offload.activations || plan.offload.residuals) offload_activations(stage, plan);
    if (plan.sharding >= Sharding::gradients || plan.offload.gradients) shed_gradients(stage, plan);
    if (plan.sharding == Sharding::weights || plan.offload.weights) fetch_weights(stage, plan);
  }
  return stages;
}

OperatorGraph operators_of(const LayerGraph& network, const TrainingPlan& plan) {
  OperatorGraph graph =
      differentiate(plan.adapter_rank > 0 ? with_adapters(network, plan.adapter_rank) : network, plan);
  freeze(graph, plan);
  return graph;
}

TaskGraph build_tasks(OperatorGraph network, std::uint64_t parameters, const TrainingPlan& plan,
                      const NetworkExtras& extras) {
  GraphBuilder builder;
  for (const std::string& warning : extras.warnings) builder.warn(warning);
  if (plan.mesh.expert_parallel > 1)
    builder.warn(
        "expert parallelism is checked against closed forms only, and takes the router to spread the tokens evenly");
  builder.set_parameter_count(parameters);
  Annotations& notes = builder.annotations();
  notes.ranks_keep_order = plan.has_ranks;
  // A pipeline's schedule keeps its own limit.
  notes.in_flight = plan.mesh.stages > 1 ? kAllInFlight : plan.in_flight;
  notes.network = {plan.batch, plan.microbatch, step_json(extras.model_json.value_or(""), plan, network.has_blocks())};
  (plan.serving ? add_requests : add_training_steps)(builder, apply_passes(std::move(network), plan), plan);
  // With all micro-batches alive, memory is no concern, and the longest path should go first.
  if (!plan.serving && !plan.has_ranks)
    builder.use_priorities(plan.in_flight == kAllInFlight ? GraphBuilder::Priorities::critical_path
                                                          : GraphBuilder::Priorities::earliest_first);
  return std::move(builder).build();
}

}  // namespace

TaskGraph build_training_graph(const LayerGraph& network, const TrainingPlan& plan, NetworkExtras extras) {
  if (!extras.model_json) extras.model_json = layers_json(network);
  OperatorGraph graph = operators_of(network, plan);
  const std::uint64_t parameters = graph.trained_parameter_count();
  if (plan.mesh.tensor > 1 || plan.mesh.expert_parallel > 1 || plan.vocabulary_multiple > 1)
    graph = operators_of(split_layers(network, plan), plan);
  return build_tasks(std::move(graph), parameters, plan, extras);
}

TaskGraph build_training_graph(OperatorGraph network, const TrainingPlan& plan, const NetworkExtras& extras) {
  if (plan.mesh.tensor > 1 || plan.mesh.expert_parallel > 1)
    reject(
        "a captured module's operators do not say how to split its layers; for tensor or expert_parallel, give its "
        "config.json, or the dimensions to transformer");
  freeze(network, plan);
  const std::uint64_t parameters = network.trained_parameter_count();
  return build_tasks(std::move(network), parameters, plan, extras);
}

}  // namespace dagcast
