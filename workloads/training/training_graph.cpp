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
  const bool is_plain = plan.replicas * plan.stages == 1 && !plan.serving && !plan.is_by_layer &&
                        !plan.has_fp8_products && plan.loss_chunks == 1 && plan.adapter_rank == 0 &&
                        plan.frozen_blocks == 0 && plan.frozen_layers.empty() && plan.recompute.regions.empty() &&
                        !plan.recompute.by_segment && (has_blocks || !plan.recompute.by_block);
  if (model_json.empty() || !is_plain) return "";
  return fmt::format(
      R"({{"batch": {}, "microbatch": {}, "precision": "{}", "state": "{}", "optimizer": "{}", "backward": {}, )"
      R"("sums_output": {}, "recompute": {}, "model": {}}})",
      std::min(plan.batch, plan.samples), plan.microbatch, precision_name(plan.precision),
      precision_name(plan.state_precision), plan.optimizer.name, plan.has_backward, plan.loss == Loss::sum,
      plan.recompute.by_block, model_json);
}

void apply_passes(OperatorGraph& network, const TrainingPlan& plan) {
  freeze(network, plan);
  prune(network, plan);
  if (plan.has_fp8_products) use_fp8(network);
  if (plan.loss_chunks > 1) chunk_loss(network, plan.loss_chunks);
  recompute(network, plan.recompute);
  work_in_place(network);
}

}  // namespace

TaskGraph build_training_graph(const LayerGraph& network, const TrainingPlan& plan, NetworkExtras extras) {
  if (!extras.model_json) extras.model_json = layers_json(network);
  return build_training_graph(
      differentiate(plan.adapter_rank > 0 ? with_adapters(network, plan.adapter_rank) : network, plan), plan, extras);
}

TaskGraph build_training_graph(OperatorGraph network, const TrainingPlan& plan, const NetworkExtras& extras) {
  apply_passes(network, plan);
  GraphBuilder builder;
  for (const std::string& warning : extras.warnings) builder.warn(warning);
  builder.set_parameter_count(network.trained_parameter_count());
  Annotations& notes = builder.annotations();
  notes.ranks_keep_order = plan.has_ranks;
  // A pipeline's schedule keeps its own limit.
  notes.in_flight = plan.stages > 1 ? kAllInFlight : plan.in_flight;
  const bool has_blocks =
      std::ranges::any_of(network.layers, [](const LayerNotes& layer) { return layer.block != kNoId; });
  notes.network = {plan.batch, plan.microbatch, step_json(extras.model_json.value_or(""), plan, has_blocks)};
  (plan.serving ? add_requests : add_training_steps)(builder, network, plan);
  // With all micro-batches alive, memory is no concern, and the longest path should go first.
  if (!plan.serving && !plan.has_ranks)
    builder.use_priorities(plan.in_flight == kAllInFlight ? GraphBuilder::Priorities::critical_path
                                                          : GraphBuilder::Priorities::earliest_first);
  return std::move(builder).build();
}

}  // namespace dagcast
