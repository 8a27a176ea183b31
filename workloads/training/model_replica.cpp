#include "workloads/training/model_replica.hpp"

namespace dagcast {

ModelReplica::ModelReplica(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan)
    : builder_(builder) {
  for (const Parameter& parameter : network.parameters()) add_parameter(parameter, plan);
}

void ModelReplica::add_parameter(const Parameter& parameter, const TrainingPlan& plan) {
  // Sixteen-bit training keeps its state, and a master copy of the weights, in single precision.
  const bool mixed = element_bytes(plan.precision) < element_bytes(Precision::fp32);
  const Precision state_precision = plan.precision == Precision::fp64 ? Precision::fp64 : Precision::fp32;
  const std::uint64_t part_elements = parameter.elements / parameter.parts;
  Update update{builder_.kernel(plan.optimizer.kernel, {parameter.elements}, state_precision),
                builder_.kernel("merge", {part_elements}, plan.precision),
                tensor_bytes(static_cast<double>(part_elements), plan.precision),
                builder_.stem(parameter.name + ":update"), builder_.stem(parameter.name + ".weights_gradient")};
  if (const int states = plan.optimizer.states + (mixed ? 1 : 0); states > 0 && !plan.serving) {
    update.state.push_back(builder_.add_datum(
        {tensor_bytes(static_cast<double>(parameter.elements) * states, state_precision),
         builder_.label(parameter.name + ".optimizer_state"), kNoId, false, TensorKind::optimizer_state}));
  }
  ParameterData data;
  for (std::uint32_t part = 0; part < parameter.parts; ++part) {
    const Label label{builder_.stem(parameter.name + ".weights"), {parameter.parts > 1 ? part : kNoId, kNoId, kNoId}};
    data.weights.push_back(builder_.add_datum({update.part_bytes, label, kNoId, false, TensorKind::weights}));
  }
  updates_.push_back(std::move(update));
  parameters_.push_back(std::move(data));
}

void ModelReplica::begin_step(std::uint32_t step) {
  step_ = step;
  for (ParameterId id = 0; id < parameters_.size(); ++id) {
    ParameterData& data = parameters_[id];
    data.gradient.clear();
    for (std::uint32_t part = 0; part < data.weights.size(); ++part) {
      const Label label{updates_[id].gradient_stem, {step_, data.weights.size() > 1 ? part : kNoId, kNoId}};
      data.gradient.push_back(
          builder_.add_datum({updates_[id].part_bytes, label, updates_[id].merge, true, TensorKind::gradients}));
    }
  }
}

void ModelReplica::add_update(ParameterId id, const Tensor& gradient) {
  std::vector<Access> accesses;
  for (const DataId part : gradient) accesses.push_back({part, AccessMode::read, Role::weights_gradient});
  for (const DataId part : parameters_[id].weights) accesses.push_back({part, AccessMode::update, Role::weights});
  for (const DataId state : updates_[id].state) accesses.push_back({state, AccessMode::update, Role::optimizer_state});
  builder_.add_task({updates_[id].operation, 0, {updates_[id].task_stem, {step_, kNoId, kNoId}}}, accesses);
}

}  // namespace dagcast
