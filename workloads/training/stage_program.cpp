#include "workloads/training/stage_program.hpp"

#include <algorithm>
#include <utility>

namespace dagcast {

StageProgram::StageProgram(GraphBuilder& builder, OperatorGraph graph, const TrainingPlan& plan, std::uint32_t index)
    : stage(index),
      network(std::move(graph)),
      emitter(builder, network, plan),
      complete_at(network.parameters.size(), SIZE_MAX) {
  for (const PassRange& range : find_passes(network)) {
    const Operator& first = network.operators[range.all.begin];
    passes[{first.chunk, first.is_on_way_back()}] = range;
  }
  std::vector<ParameterId> trained;
  for (std::size_t place = 0; place < network.operators.size() && plan.has_backward; ++place) {
    for (const Use use : network.operators[place].uses) {
      const ParameterId id = network.tensors[use.tensor].parameter;
      if (id != kNoId && network.parameters[id].is_trained && std::exchange(complete_at[id], place) == SIZE_MAX)
        trained.push_back(id);
    }
  }
  std::ranges::stable_sort(trained, {}, [&](ParameterId id) { return complete_at[id]; });
  std::map<Axis, std::pair<std::size_t, Bytes>> filling;
  for (const ParameterId id : trained) {
    const Parameter& parameter = network.parameters[id];
    auto& [bucket, bytes] = filling[parameter.copies];
    if (bytes == 0 || bytes >= plan.bucket_bytes) {
      std::tie(bucket, bytes) = std::pair(buckets.size(), 0);
      buckets.push_back({parameter.copies});
    }
    bytes += parameter.elements * plan.gradient_bytes(parameter);
    buckets[bucket].parameters.push_back(id);
    buckets[bucket].complete_at = complete_at[id];
  }
  std::ranges::stable_sort(buckets, {}, &Bucket::complete_at);
}

const PassRange* StageProgram::pass(std::uint32_t chunk, bool is_backward) const {
  const auto found = passes.find({chunk, is_backward});
  return found == passes.end() ? nullptr : &found->second;
}

}  // namespace dagcast
