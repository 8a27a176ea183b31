#include <algorithm>

#include "workloads/training/passes.hpp"
#include "workloads/training/passes/insertions.hpp"

namespace dagcast {
namespace {

using Kind = Collective::Kind;

/// One micro-batch's gradients of a unit.
struct Shed {
  std::map<TensorId, TensorId> fresh;  // by the gradient that they add to
  std::size_t last = 0;                // the operator that completes them
};

void send_away(OperatorGraph& graph, const TrainingPlan& plan, const Shed& shed, Insertions& insertions) {
  std::vector<Use> sources;
  std::vector<Use> sums;
  std::uint64_t elements = 0;
  Bytes whole_bytes = 0;
  Bytes kept_bytes = 0;
  for (const auto& [sum, fresh] : shed.fresh) {
    const Parameter& parameter = graph.parameters[graph.tensors[sum].parameter];
    sources.push_back({fresh, AccessMode::read});
    sums.push_back({sum, AccessMode::write});
    elements += parameter.elements / parameter.parts;
    whole_bytes += parameter.elements / parameter.parts * plan.gradient_bytes(parameter);
    kept_bytes += plan.kept_elements(parameter, Sharding::gradients) / parameter.parts * plan.gradient_bytes(parameter);
  }
  const Parameter& first = graph.parameters[graph.tensors[shed.fresh.begin()->first].parameter];
  const auto add = [&](const char* suffix, Exchange exchange, Bytes bytes, const std::vector<Use>& targets) {
    Operator call = exchange_beside(graph.operators[shed.last], first.name + suffix, exchange, {{bytes}}, sources);
    call.uses.insert(call.uses.end(), targets.begin(), targets.end());
    sources = {{targets.front().tensor, AccessMode::read}};
    return call;
  };
  const auto buffer = [&](const char* suffix, Bytes bytes) {
    return std::vector<Use>{
        {insertions.add_buffer(first.name + suffix, bytes, TensorKind::gradients), AccessMode::write}};
  };
  if (plan.sharding >= Sharding::gradients && plan.mesh.size_of(first.copies) > 1) {
    // A kernel first packs them into one buffer, in the precision of the sum.
    const std::uint64_t moved_elements = (elements + whole_bytes / element_bytes(plan.precision) + 1) / 2;
    Operator pack = add(":pack", {}, moved_elements, buffer(".packed", whole_bytes));
    pack.kernel = "concat_forward";
    insertions.after(shed.last, std::move(pack));
    insertions.after(shed.last, add(":reduce_scatter", {Kind::reduce_scatter, first.copies, 1}, whole_bytes,
                                    plan.offload.gradients ? buffer(".scattered", kept_bytes) : sums));
  }
  if (plan.offload.gradients)
    insertions.after(shed.last, add(":download", {Kind::download, Axis::self, 1}, kept_bytes, sums));
}

}  // namespace

void shed_gradients(OperatorGraph& graph, const TrainingPlan& plan) {
  const std::vector<std::uint32_t> units = find_units(graph, plan);
  Insertions insertions(graph);
  std::map<std::uint32_t, Shed> by_unit;
  for (std::size_t index = 0; index < graph.operators.size(); ++index) {
    for (Use& use : graph.operators[index].uses) {
      const Tensor tensor = graph.tensors[use.tensor];
      if (tensor.kind != TensorKind::gradients || tensor.parameter == kNoId) continue;
      const Parameter& parameter = graph.parameters[tensor.parameter];
      if (!plan.offload.gradients && plan.mesh.size_of(parameter.copies) == 1) continue;
      Shed& shed = by_unit[units[tensor.parameter]];
      const auto [fresh, is_new] = shed.fresh.try_emplace(use.tensor);
      if (is_new)
        fresh->second = insertions.add_buffer(parameter.name + ".fresh_gradient",
                                              parameter.elements / parameter.parts * plan.weight_bytes(parameter),
                                              TensorKind::gradients);
      use.tensor = fresh->second;
      if (use.mode != AccessMode::read) use.mode = is_new ? AccessMode::write : AccessMode::update;
      shed.last = index;
    }
  }
  std::vector<Shed> sheds;
  for (auto& entry : by_unit) sheds.push_back(std::move(entry.second));
  std::ranges::stable_sort(sheds, {}, &Shed::last);
  // At most two units are on their way at once.
  for (std::size_t index = 0; index < sheds.size(); ++index) {
    send_away(graph, plan, sheds[index], insertions);
    const std::size_t last = sheds[index].last;
    const std::size_t waiter = index + 2 < sheds.size() ? sheds[index + 2].last : last;
    if (waiter > last && graph.operators[waiter].chunk == graph.operators[last].chunk)
      insertions.hold_back(waiter, last);
  }
  std::move(insertions).apply();
}

}  // namespace dagcast
