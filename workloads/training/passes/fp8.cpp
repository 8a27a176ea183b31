#include <algorithm>

#include "workloads/training/passes.hpp"

namespace dagcast {

namespace {

// What only such products read is kept in fp8 for the backward pass.
void narrow_inputs(OperatorGraph& graph) {
  std::vector<std::optional<bool>> is_narrow(graph.tensors.size());
  for (const Operator& call : graph.operators) {
    for (const Use use : call.uses) {
      if (use.mode != AccessMode::write)
        is_narrow[use.tensor] =
            is_narrow[use.tensor].value_or(true) && call.precision == Precision::fp8 && use.role == Role::input;
    }
  }
  for (TensorId id = 0; id < is_narrow.size(); ++id) {
    if (is_narrow[id] == true && graph.is_activation(id))
      graph.tensors[id].element_bytes = element_bytes(Precision::fp8);
  }
}

}  // namespace

// As in torchao and Transformer Engine, both sides of the weights must be multiples of 16. Narrow ones, such as those
// of routers and adapters, would gain nothing.
void use_fp8(OperatorGraph& graph) {
  constexpr std::uint64_t kMultiple = 16;
  constexpr std::uint64_t kNarrowest = 128;
  const auto has_weights = [](const Operator& call) {
    return call.kernel.starts_with("dense_") || call.kernel.starts_with("experts_");
  };
  const auto suits = [](Extent side) {
    return side.per_sample == 0 && side.fixed % kMultiple == 0 && side.fixed >= kNarrowest;
  };
  LayerId last = 0;
  for (const Operator& call : graph.operators) {
    if (has_weights(call)) last = std::max(last, call.layer);
  }
  const bool ends_in_block = graph.layers[last].block != kNoId;
  bool has_any = false;
  for (Operator& call : graph.operators) {
    if (!has_weights(call) || (call.layer == last && !ends_in_block) || !suits(call.shape[1]) || !suits(call.shape[2]))
      continue;
    call.precision = Precision::fp8;
    has_any = true;
  }
  if (!has_any)
    reject(
        "precision: fp8 is for dense layers before the last, whose sides are multiples of {} from {} up, and the "
        "network has none",
        kMultiple, kNarrowest);
  narrow_inputs(graph);
}

}  // namespace dagcast
