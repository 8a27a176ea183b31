#include <algorithm>

#include "workloads/training/passes.hpp"

namespace dagcast {

// As in Megatron-LM: the input is gathered again while its gradient is computed, and that gradient is reduced while the
// weights' is.
void overlap_tensor_collectives(OperatorGraph& graph) {
  std::vector<Operator>& calls = graph.operators;
  for (std::size_t index = 1; index < calls.size(); ++index) {
    const Operator& call = calls[index];
    const Operator& before = calls[index - 1];
    if (!call.exchange || call.exchange.axis != Axis::tensor || before.exchange || before.chunk != call.chunk ||
        !before.is_on_way_back())
      continue;
    const bool gathers_again = call.phase == Operator::Phase::recompute && before.phase == Operator::Phase::backward &&
                               before.layer == call.layer && index + 1 < calls.size() &&
                               calls[index + 1].phase == Operator::Phase::weights;
    const bool reduces = call.phase == Operator::Phase::backward &&
                         call.exchange.kind != Collective::Kind::all_gather && before.phase == Operator::Phase::weights;
    if (gathers_again || reduces) std::swap(calls[index - 1], calls[index]);
  }
}

}  // namespace dagcast
