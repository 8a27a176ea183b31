#include <algorithm>
#include <cmath>

#include "workloads/training/passes.hpp"
#include "workloads/training/passes/insertions.hpp"

namespace dagcast {
namespace {

using Kind = Collective::Kind;

/// A block's operators in one pass or, in a network that has no blocks, those of a few layers.
struct Segment {
  std::size_t first;
  std::size_t pass;
};

struct Life {
  std::uint32_t block = kNoId;  // of its latest writer
  bool passes_blocks = false;
  std::optional<std::size_t> last_forward;
  std::optional<std::size_t> first_backward;
};

class ActivationOffloader {
 public:
  ActivationOffloader(OperatorGraph& graph, const TrainingPlan& plan)
      : graph_(graph), plan_(plan), passes_(find_passes(graph)), lives_(graph.tensors.size()), insertions_(graph) {
    const bool has_blocks = graph.has_blocks();
    const auto length = static_cast<LayerId>(std::ceil(std::sqrt(graph.layers.size())));
    const auto block_of = [&](std::size_t index) {
      const LayerId layer = graph.operators[index].layer;
      return has_blocks ? graph.layers[layer].block : layer / length;
    };
    for (std::size_t pass = 0; pass < passes_.size(); ++pass) {
      const auto [all, body] = passes_[pass];
      for (std::size_t index = all.begin; index < body.end; ++index) {
        if (index == body.begin || (index > body.begin && block_of(index) != block_of(index - 1)))
          segments_.push_back({index, pass});
        note_uses(index, index < body.begin ? kNoId - 1 : block_of(index));
      }
    }
  }

  void run() && {
    std::vector<TensorId> restored(lives_.size(), kNoId);
    for (TensorId id = 0; id < lives_.size(); ++id) {
      const Life& life = lives_[id];
      if (life.last_forward && life.first_backward && (plan_.offload.activations || life.passes_blocks))
        restored[id] = offload(id, life);
    }
    for (auto& [needed, upload] : uploads_) insertions_.before(upload.first, std::move(upload.second));
    for (Operator& call : graph_.operators) {
      if (!call.is_on_way_back()) continue;
      for (Use& use : call.uses)
        use.tensor = use.tensor < restored.size() && restored[use.tensor] != kNoId ? restored[use.tensor] : use.tensor;
      std::erase_if(call.kept, [&](TensorId id) { return restored[id] != kNoId; });
    }
    // A segment's activations have left before the next but one begins.
    for (const auto& [segment, index] : last_downloads_) {
      if (segment + 2 < segments_.size() && segments_[segment + 2].pass == segments_[segment].pass)
        insertions_.hold_back(segments_[segment + 2].first, index);
    }
    std::move(insertions_).apply();
  }

 private:
  void note_uses(std::size_t index, std::uint32_t block) {
    const Operator& call = graph_.operators[index];
    for (const Use use : call.uses) {
      if (!graph_.is_activation(use.tensor)) continue;
      Life& life = lives_[use.tensor];
      if (call.is_on_way_back()) {
        life.first_backward = life.first_backward.value_or(index);
        continue;
      }
      life.passes_blocks |= use.mode != AccessMode::write && life.block != block;
      if (use.mode != AccessMode::read) life.block = block;
      life.last_forward = index;
    }
  }

  std::size_t segment_of(std::size_t index) const {
    return std::ranges::upper_bound(segments_, index, {}, &Segment::first) - segments_.begin() - 1;
  }

  /// Returns the tensor that comes back, or kNoId if it stays.
  TensorId offload(TensorId id, const Life& life) {
    const std::size_t last = life.last_forward.value();
    const std::size_t needed = segment_of(life.first_backward.value());
    std::size_t early = needed;
    while (needed - early < plan_.prefetch && segments_[early - 1].pass == segments_[needed].pass) --early;
    // What the backward pass needs right after the loss would come back before it had left.
    const bool follows_loss = segments_[early - 1].pass != segments_[early].pass &&
                              graph_.operators[segments_[early].first - 1].phase == Operator::Phase::loss;
    if (follows_loss || graph_.operators[last].exchange.kind == Kind::receive) return kNoId;
    Tensor tensor = graph_.tensors[id];
    const TensorId restored = graph_.add(tensor);
    tensor.is_on_host = true;
    const TensorId parked = graph_.add(tensor);
    const auto copy = [&](std::size_t index, const char* suffix, Kind kind, TensorId from, TensorId to) {
      return exchange_beside(graph_.operators[index], tensor.name + suffix, {kind, Axis::self, tensor.element_bytes},
                             tensor.shape, {{from, AccessMode::read}, {to, AccessMode::write}});
    };
    insertions_.after(last, copy(last, ":download", Kind::download, id, parked));
    uploads_.emplace(
        life.first_backward.value(),
        std::pair(segments_[early].first, copy(segments_[early].first, ":upload", Kind::upload, parked, restored)));
    std::size_t& latest = last_downloads_[segment_of(last)];
    latest = std::max(latest, last);
    return restored;
  }

  OperatorGraph& graph_;
  const TrainingPlan& plan_;
  std::vector<PassRange> passes_;
  std::vector<Segment> segments_;
  std::vector<Life> lives_;  // by tensor
  Insertions insertions_;
  std::multimap<std::size_t, std::pair<std::size_t, Operator>> uploads_;  // with their places, by when they are needed
  std::map<std::size_t, std::size_t> last_downloads_;                     // by segment
};

}  // namespace

void offload_activations(OperatorGraph& graph, const TrainingPlan& plan) { ActivationOffloader(graph, plan).run(); }

}  // namespace dagcast
