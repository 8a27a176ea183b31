#include "workloads/training/stages.hpp"

#include <algorithm>
#include <numeric>

namespace dagcast {
namespace {

// A layer goes to the stage in which its middle falls, but no stage stays empty.
std::vector<std::uint32_t> stages_of_layers(const OperatorGraph& network, const TrainingPlan& plan) {
  const auto end = static_cast<LayerId>(network.layers.size());
  if (plan.stages >= end) reject("{} stages are more than the network's {} layers", plan.stages, end - 1);
  std::vector<double> work(end);
  for (const Operator& call : network.operators) {
    if (call.name.ends_with(":forward"))
      work[call.layer] +=
          kernel_work(*find_kernel(call.kernel), shape_at(call.shape, plan.microbatch), plan.precision).nominal_flops();
  }
  const double total = std::accumulate(work.begin(), work.end(), 0.0);
  std::vector<std::uint32_t> stages(end);
  double done = 0;
  for (LayerId id = 1; id < end; ++id) {
    const std::uint32_t begun = stages[id - 1] + 1;
    const std::uint32_t missing = plan.stages - begun;
    const bool is_due = (done + work[id] / 2) * plan.stages > total * begun;
    stages[id] = stages[id - 1] + (id > 1 && missing > 0 && (is_due || end - id == missing) ? 1 : 0);
    done += work[id];
  }
  return stages;
}

}  // namespace

Stages cut_into_stages(const OperatorGraph& network, const TrainingPlan& plan) {
  const std::vector<std::uint32_t> of_layers = stages_of_layers(network, plan);
  Stages cut{std::vector<Stage>(plan.stages), std::vector<std::uint32_t>(network.parameters.size(), kNoId)};
  struct Origin {
    std::uint32_t stage = kNoId;
    bool is_on_way_back = false;
  };
  std::vector<Origin> origins(network.tensors.size());
  for (std::size_t index = 0; index < network.operators.size(); ++index) {
    const Operator& call = network.operators[index];
    const std::uint32_t stage = of_layers[call.layer];
    Stage::Pass& pass = call.is_on_way_back() ? cut.stages[stage].backward : cut.stages[stage].forward;
    pass.operators = {pass.operators.end == 0 ? index : pass.operators.begin, index + 1};
    for (const Use use : call.uses) {
      const Tensor& tensor = network.tensors[use.tensor];
      if (tensor.parameter != kNoId) {
        cut.of_parameters[tensor.parameter] = std::min(cut.of_parameters[tensor.parameter], stage);
        continue;
      }
      Origin& origin = origins[use.tensor];
      const bool is_from_elsewhere = use.mode != AccessMode::write && use.role != Role::labels &&
                                     origin.stage != stage && origin.is_on_way_back == call.is_on_way_back();
      if (is_from_elsewhere && plan.stages > 1 && std::ranges::count(pass.arriving, use.tensor) == 0)
        pass.arriving.push_back(use.tensor);
      if (use.mode != AccessMode::read) origin = {stage, call.is_on_way_back()};
    }
  }
  return cut;
}

}  // namespace dagcast
