#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "workloads/training/passes.hpp"

namespace dagcast {
namespace {

using Phase = Operator::Phase;

/// By layer. What stays within one stretch is dropped; kNoId is in none.
std::vector<std::uint32_t> find_stretches(const OperatorGraph& graph, const Recomputation& choice) {
  const auto count = static_cast<LayerId>(graph.layers.size());
  const bool has_blocks = graph.has_blocks();
  // About the square root of the layers form each segment (Chen et al., "Training deep nets with sublinear memory
  // cost", 2016). The last segment is needed at once.
  const auto length = static_cast<LayerId>(std::ceil(std::sqrt(count)));
  std::vector<std::uint32_t> stretches(count, kNoId);
  for (LayerId id = 1; id < count; ++id) {
    if (choice.by_block && has_blocks) {
      stretches[id] = graph.layers[id].block;
    } else if ((choice.by_block || choice.by_segment) && id / length != (count - 1) / length) {
      stretches[id] = id / length;
    }
  }
  return stretches;
}

class Recomputer {
 public:
  Recomputer(OperatorGraph& graph, const Recomputation& choice)
      : graph_(graph),
        writers_(graph.tensors.size()),
        is_dropped_(graph.tensors.size()),
        clones_(graph.tensors.size(), kNoId),
        stretches_(find_stretches(graph, choice)) {
    std::vector<bool> is_kept(graph.tensors.size());
    for (std::size_t index = 0; index < graph.operators.size() && !graph.operators[index].is_on_way_back(); ++index) {
      const Operator& call = graph.operators[index];
      if (choice.is_reentrant && stretches_[call.layer] != kNoId && call.phase == Phase::forward)
        whole_stretches_[stretches_[call.layer]].push_back(index);
      for (const Use use : call.uses) {
        std::vector<std::size_t>& writers = writers_[use.tensor];
        if (use.mode != AccessMode::read) writers.push_back(index);
        if (writers.empty()) continue;
        const LayerId origin = graph.operators[writers.front()].layer;
        const bool stays_within = stretches_[origin] != kNoId && stretches_[origin] == stretches_[call.layer];
        if (call.phase == Phase::loss || !(stays_within || choice.regions.contains(graph.layers[origin].region)))
          is_kept[use.tensor] = true;
      }
    }
    for (TensorId id = 0; id < is_kept.size(); ++id)
      is_dropped_[id] = !is_kept[id] && !writers_[id].empty() && graph.is_activation(id);
  }

  void run() {
    std::vector<Operator> program;
    for (Operator call : graph_.operators) {
      if (call.is_on_way_back()) {
        restore_inputs(call, program);
        std::erase_if(call.kept, [&](TensorId id) { return is_dropped_[id]; });
        for (Use& use : call.uses) use.tensor = is_dropped_[use.tensor] ? clones_[use.tensor] : use.tensor;
      }
      program.push_back(std::move(call));
    }
    graph_.operators = std::move(program);
  }

 private:
  void restore_inputs(const Operator& reader, std::vector<Operator>& program) {
    std::set<std::size_t> needed;
    for (std::vector pending{&reader}; !pending.empty();) {
      const Operator* call = pending.back();
      pending.pop_back();
      for (const Use use : call->uses) {
        if (!is_dropped_[use.tensor] || clones_[use.tensor] != kNoId) continue;
        clones_[use.tensor] = graph_.add(graph_.tensors[use.tensor]);
        std::vector<std::size_t> writers = writers_[use.tensor];
        if (const auto whole = whole_stretches_.extract(stretches_[graph_.operators[writers.front()].layer]))
          writers.insert(writers.end(), whole.mapped().begin(), whole.mapped().end());
        for (const std::size_t writer : writers) {
          if (needed.insert(writer).second) pending.push_back(&graph_.operators[writer]);
        }
      }
    }
    for (const std::size_t index : needed) {
      Operator& again = program.emplace_back(graph_.operators[index]);
      again.name = again.name.substr(0, again.name.rfind(':')) + ":recompute";
      again.phase = Phase::recompute;
      again.layer = reader.layer;
      again.kept.clear();
      for (Use& use : again.uses) {
        if (is_dropped_[use.tensor]) {
          use.tensor = clones_[use.tensor];
        } else if (use.mode != AccessMode::read) {
          // A result that was kept is made once more, and thrown away.
          use = {graph_.add(graph_.tensors[use.tensor]), AccessMode::write, use.role};
        }
      }
    }
  }

  OperatorGraph& graph_;
  std::vector<std::vector<std::size_t>> writers_;  // by tensor, in the forward pass
  std::vector<bool> is_dropped_;
  std::vector<TensorId> clones_;
  std::vector<std::uint32_t> stretches_;
  std::map<std::uint32_t, std::vector<std::size_t>>
      whole_stretches_;  // the operators of those that are still to run again whole
};

}  // namespace

void recompute(OperatorGraph& graph, const Recomputation& choice) {
  const auto has_region = [](const LayerNotes& layer) {
    return layer.region != Region::none && layer.region != Region::gathered;
  };
  if (choice.regions.size() > choice.regions.count(Region::gathered) && std::ranges::none_of(graph.layers, has_region))
    reject("recompute: only the built-in transformers and config.json files have such parts; give full");
  if (choice.by_block || choice.by_segment || !choice.regions.empty()) Recomputer(graph, choice).run();
}

}  // namespace dagcast
