#include <algorithm>
#include <set>
#include <utility>

#include "workloads/training/passes.hpp"
#include "workloads/training/passes/insertions.hpp"

namespace dagcast {
namespace {

using Kind = Collective::Kind;

/// Operators in a row that use one unit's weights.
struct Visit {
  std::uint32_t unit;
  std::size_t first;
  std::vector<Use*> uses = {};
};

// A unit whose turn comes again at once stays, as the last of the forward pass does for the backward one.
std::vector<Visit> find_visits(OperatorGraph& graph, OperatorRange range, const std::vector<std::uint32_t>& units) {
  std::vector<Visit> visits;
  for (std::size_t index = range.begin; index < range.end; ++index) {
    for (Use& use : graph.operators[index].uses) {
      const Tensor& tensor = graph.tensors[use.tensor];
      if (tensor.kind != TensorKind::weights || units[tensor.parameter] == kNoId) continue;
      const std::uint32_t unit = units[tensor.parameter];
      // A block's experts are a unit of their own, in the middle of the block's.
      auto visit = std::find_if(visits.end() - std::min<std::ptrdiff_t>(2, std::ssize(visits)), visits.end(),
                                [&](const Visit& one) { return one.unit == unit; });
      if (visit == visits.end()) visit = visits.insert(visit, {unit, index});
      visit->uses.push_back(&use);
    }
  }
  return visits;
}

void fetch(OperatorGraph& graph, const TrainingPlan& plan, const Visit& visit, std::size_t place,
           Insertions& insertions) {
  std::set<TensorId> tensors;
  for (const Use* use : visit.uses) tensors.insert(use->tensor);
  std::vector<Use> sources;
  Bytes kept_bytes = 0;
  Bytes whole_bytes = 0;
  for (const TensorId id : tensors) {
    const Parameter& parameter = graph.parameters[graph.tensors[id].parameter];
    sources.push_back({id, AccessMode::read});
    kept_bytes += plan.kept_elements(parameter, Sharding::weights) / parameter.parts * plan.weight_bytes(parameter);
    whole_bytes += parameter.elements / parameter.parts * plan.weight_bytes(parameter);
  }
  const Parameter& first = graph.parameters[graph.tensors[*tensors.begin()].parameter];
  const bool gathers = plan.sharding == Sharding::weights && plan.mesh.size_of(first.copies) > 1;
  if (!gathers && !plan.offload.weights) return;
  TensorId fetched = kNoId;
  const auto bring = [&](const char* suffix, Exchange exchange, Bytes bytes) {
    fetched = insertions.add_buffer(fmt::format("{}.{}", first.name, suffix), bytes, TensorKind::weights);
    sources.push_back({fetched, AccessMode::write});
    insertions.before(
        place, exchange_beside(graph.operators[place], fmt::format("{}:{}", first.name, collective_name(exchange.kind)),
                               exchange, {{bytes}}, std::exchange(sources, {{fetched, AccessMode::read}})));
  };
  if (plan.offload.weights) bring("uploaded", {Kind::upload, Axis::self, 1}, kept_bytes);
  if (gathers) bring("gathered", {Kind::all_gather, first.copies, 1}, whole_bytes);
  for (Use* use : visit.uses) use->tensor = fetched;
}

}  // namespace

void fetch_weights(OperatorGraph& graph, const TrainingPlan& plan) {
  const std::vector<std::uint32_t> units = find_units(graph, plan);
  // In a pipeline, other micro-batches come between two passes.
  std::vector<PassRange> passes = find_passes(graph);
  if (plan.mesh.stages == 1) passes = {{.body = {0, graph.operators.size()}}};
  Insertions insertions(graph);
  for (const PassRange& pass : passes) {
    const std::vector<Visit> visits = find_visits(graph, pass.body, units);
    // A block's experts and the rest of it count as one.
    std::vector<std::size_t> block_starts;
    std::uint32_t latest_block = kNoId;
    for (const Visit& visit : visits) {
      const std::uint32_t block = graph.layers[graph.operators[visit.first].layer].block;
      if (std::exchange(latest_block, block) != block || block == kNoId) block_starts.push_back(visit.first);
      const std::size_t index = block_starts.size() - 1;
      fetch(graph, plan, visit,
            index <= plan.prefetch && plan.prefetch > 0 ? pass.body.begin : block_starts[index - plan.prefetch],
            insertions);
    }
  }
  std::move(insertions).apply();
}

}  // namespace dagcast
