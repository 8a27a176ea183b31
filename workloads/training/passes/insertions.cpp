#include "workloads/training/passes/insertions.hpp"

#include <algorithm>
#include <utility>

namespace dagcast {

std::vector<PassRange> find_passes(const OperatorGraph& graph) {
  const std::vector<Operator>& calls = graph.operators;
  const auto pass_of = [&](std::size_t index) { return std::pair(calls[index].chunk, calls[index].is_on_way_back()); };
  std::vector<PassRange> passes;
  for (OperatorRange all; (all.begin = all.end) < calls.size();) {
    while (all.end < calls.size() && pass_of(all.end) == pass_of(all.begin)) ++all.end;
    OperatorRange body = all;
    while (body.begin < body.end && calls[body.begin].exchange.kind == Collective::Kind::receive) ++body.begin;
    while (body.begin < body.end && calls[body.end - 1].exchange.kind == Collective::Kind::send) --body.end;
    passes.push_back({all, body});
  }
  return passes;
}

std::vector<std::uint32_t> find_units(const OperatorGraph& graph, const TrainingPlan& plan) {
  const bool has_blocks = graph.has_blocks();
  std::vector<std::uint32_t> units(graph.parameters.size(), kNoId);
  std::map<std::tuple<std::uint32_t, std::uint32_t, Axis>, std::uint32_t> ids;
  std::pair<std::uint32_t, std::uint32_t> latest;  // chunk and block
  std::uint32_t place = 0;
  Bytes bytes = 0;
  for (const Operator& call : graph.operators) {
    for (const Use use : call.uses) {
      const ParameterId id = graph.tensors[use.tensor].parameter;
      if (id == kNoId || units[id] != kNoId || graph.parameters[id].is_buffer) continue;
      const Parameter& parameter = graph.parameters[id];
      const std::pair own(call.chunk, graph.layers[call.layer].block);
      if (std::exchange(latest, own) != own || (!has_blocks && bytes >= plan.bucket_bytes))
        std::tie(place, bytes) = std::pair(place + 1, 0);
      bytes += parameter.elements * plan.weight_bytes(parameter);
      units[id] = ids.try_emplace({call.chunk, place, parameter.copies}, ids.size()).first->second;
    }
  }
  return units;
}

void Insertions::hold_back(std::size_t waiter, std::size_t index) {
  Operator& awaited = after_.at(index).back();
  const TensorId signal = add_buffer(awaited.name.substr(0, awaited.name.rfind(':')) + ".done", 0, TensorKind::other);
  awaited.uses.push_back({signal, AccessMode::write});
  graph_.operators[waiter].uses.push_back({signal, AccessMode::read});
}

void Insertions::apply() && {
  std::vector<Operator> calls;
  for (std::size_t index = 0; index < graph_.operators.size(); ++index) {
    if (before_.contains(index)) std::ranges::move(before_[index], std::back_inserter(calls));
    calls.push_back(std::move(graph_.operators[index]));
    if (after_.contains(index)) std::ranges::move(after_[index], std::back_inserter(calls));
  }
  graph_.operators = std::move(calls);
}

}  // namespace dagcast
