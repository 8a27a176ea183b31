#include <algorithm>
#include <map>
#include <set>

#include "workloads/training/passes.hpp"

namespace dagcast {

void chunk_loss(OperatorGraph& graph, std::uint32_t chunks) {
  std::vector<Operator>& calls = graph.operators;
  const auto head = std::ranges::find(calls.rbegin(), calls.rend(), "dense_forward", &Operator::kernel);
  if (head == calls.rend() || graph.layers[head->layer].block != kNoId)
    reject("loss_chunks: the network has no dense output layer");
  const auto first = std::prev(head.base());
  const LayerId layer = first->layer;
  const auto end = std::find_if(first, calls.end(), [&](const Operator& call) { return call.layer < layer; });

  std::set<TensorId> inner;
  for (auto call = first; call != calls.end(); ++call) {
    for (const Use use : call->uses) {
      if (call >= end) inner.erase(use.tensor);
      if (call < end && use.mode == AccessMode::write && graph.is_activation(use.tensor)) inner.insert(use.tensor);
    }
  }

  std::vector<Operator> chunked;
  for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) {
    std::map<TensorId, TensorId> pieces;
    for (const TensorId id : inner) {
      Tensor piece = graph.tensors[id];
      piece.shape.front().divisor *= chunks;
      piece.part = chunk;
      pieces[id] = graph.add(piece);
    }
    for (auto whole = first; whole != end; ++whole) {
      Operator& call = chunked.emplace_back(*whole);
      call.shape.front().divisor *= chunks;
      call.part = chunk;
      call.phase = Operator::Phase::loss;
      call.layer = layer;
      for (Use& use : call.uses) {
        if (inner.contains(use.tensor)) {
          use.tensor = pieces.at(use.tensor);
        } else if (chunk > 0 && use.mode == AccessMode::write) {
          use.mode = AccessMode::update;
        }
      }
    }
  }
  calls.insert(calls.erase(first, end), chunked.begin(), chunked.end());
}

}  // namespace dagcast
