#include <algorithm>
#include <numeric>

#include "workloads/training/passes.hpp"

namespace dagcast {

// A ReLU, a bias and a residual sum do so in torchvision, and a fused rotary embedding and an all-reduce do too.
void work_in_place(OperatorGraph& graph) {
  std::vector<int> readers(graph.tensors.size());
  for (const Operator& call : graph.operators) {
    for (const Use use : call.uses) readers[use.tensor] += use.mode == AccessMode::read ? 1 : 0;
  }
  std::vector<TensorId> storage(graph.tensors.size());
  std::iota(storage.begin(), storage.end(), 0);
  for (Operator& call : graph.operators) {
    const bool is_forward = call.phase == Operator::Phase::forward || call.phase == Operator::Phase::recompute;
    const bool can_overwrite = call.kernel == "relu_forward" || call.kernel == "bias_forward" || call.kernel == "add" ||
                               call.kernel == "rope_forward" || call.exchange.kind == Collective::Kind::all_reduce;
    if (is_forward && can_overwrite && std::ranges::count(call.uses, Role::input, &Use::role) == 1) {
      const TensorId input = call.uses.front().tensor;
      Use& output = call.uses.back();
      const Tensor& source = graph.tensors[input];
      const Tensor& target = graph.tensors[output.tensor];
      if (readers[input] == 1 && graph.is_activation(input) && source.shape == target.shape &&
          source.channels == target.channels) {
        storage[output.tensor] = storage[input];
        output.mode = AccessMode::update;
        call.uses.erase(call.uses.begin());
      }
    }
    for (Use& use : call.uses) use.tensor = storage[use.tensor];
  }
  for (TensorId& output : graph.outputs) output = storage[output];
}

}  // namespace dagcast
