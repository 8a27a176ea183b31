#include <algorithm>

#include "core/registry.hpp"
#include "workloads/training/passes.hpp"

namespace dagcast {
namespace {

// "block1" names "block1.qkv", and not "block10.qkv".
bool is_within(const std::string& name, const std::string& outer) { return (name + ".").starts_with(outer + "."); }

void freeze_through_block(OperatorGraph& graph, std::uint32_t blocks) {
  const auto last = std::ranges::find(graph.layers.rbegin(), graph.layers.rend(), blocks - 1, &LayerNotes::block);
  if (last == graph.layers.rend())
    reject("freeze: the network has no block number {}; name its layers instead", blocks);
  const auto end = static_cast<LayerId>(last.base() - graph.layers.begin());
  for (const Operator& call : graph.operators) {
    for (const Use use : call.uses) {
      if (call.layer < end && graph.tensors[use.tensor].kind == TensorKind::weights)
        graph.parameters[graph.tensors[use.tensor].parameter].is_trained = false;
    }
  }
}

}  // namespace

void freeze(OperatorGraph& graph, const TrainingPlan& plan) {
  if (plan.frozen_blocks > 0) freeze_through_block(graph, plan.frozen_blocks);
  for (const std::string& name : plan.frozen_layers) {
    bool is_known = false;
    for (Parameter& parameter : graph.parameters) {
      if (!is_within(parameter.name, name)) continue;
      is_known = true;
      parameter.is_trained = false;
    }
    if (!is_known) reject("freeze: {}", unknown_name("layer", name, names_of(graph.parameters)));
  }
  if (plan.has_backward && graph.trained_parameter_count() == 0) reject("the network has no parameters to train");
}

void prune(OperatorGraph& graph, const TrainingPlan& plan) {
  std::vector<bool> is_needed(graph.tensors.size());
  for (TensorId id = 0; id < graph.tensors.size(); ++id) {
    const Tensor& tensor = graph.tensors[id];
    is_needed[id] =
        tensor.kind == TensorKind::gradients && plan.has_backward && graph.parameters[tensor.parameter].is_trained;
  }
  for (const TensorId output : graph.outputs) is_needed[output] = true;

  std::vector<Operator> kept;
  for (std::size_t index = graph.operators.size(); index-- > 0;) {
    Operator& call = graph.operators[index];
    const auto is_wasted = [&](Use use) { return use.mode == AccessMode::write && !is_needed[use.tensor]; };
    const bool has_use =
        std::ranges::any_of(call.uses, [&](Use use) { return use.mode != AccessMode::read && is_needed[use.tensor]; });
    if (call.phase == Operator::Phase::loss && !plan.has_backward) continue;
    if (!has_use && call.is_on_way_back()) continue;
    if (has_use && call.phase != Operator::Phase::loss) std::erase_if(call.uses, is_wasted);
    for (const Use use : call.uses) {
      if (use.mode != AccessMode::write) is_needed[use.tensor] = true;
    }
    kept.push_back(std::move(call));
  }
  graph.operators.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
}

}  // namespace dagcast
