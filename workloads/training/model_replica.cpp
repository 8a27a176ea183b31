#include "workloads/training/model_replica.hpp"

namespace dagcast {

ModelReplica::ModelReplica(GraphBuilder& builder, const OperatorGraph& network, const TrainingPlan& plan)
    : builder_(builder) {
  for (const Parameter& parameter : network.parameters) add_parameter(parameter, plan);
}

void ModelReplica::add_parameter(const Parameter& parameter, const TrainingPlan& plan) {
  const Bytes own_bytes = parameter.element_bytes > 0 ? parameter.element_bytes : element_bytes(plan.precision);
  const std::uint64_t part_elements = parameter.elements / parameter.parts;
  ParameterData& data = parameters_.emplace_back();
  data.part_bytes = checked_bytes(element_count({part_elements, own_bytes}));
  const bool is_trained = parameter.is_trained && plan.has_backward;
  if (is_trained && !plan.optimizer.kernel.empty()) {
    const Precision state = own_bytes > element_bytes(plan.state_precision) ? Precision::fp32 : plan.state_precision;
    data.update = builder_.kernel(plan.optimizer.kernel, {parameter.elements}, state);
    data.task_stem = builder_.stem(parameter.name + ":update");
    // A state that is more precise than the weights has a master copy of them.
    if (const int states = plan.optimizer.states + (own_bytes < element_bytes(state) ? 1 : 0); states > 0) {
      data.state.push_back(builder_.add_datum({tensor_bytes(static_cast<double>(parameter.elements) * states, state),
                                               builder_.label(parameter.name + ".optimizer_state"), kNoId, false,
                                               TensorKind::optimizer_state}));
    }
  }
  if (is_trained) {
    data.merge = builder_.kernel("merge", {part_elements}, plan.precision);
    data.gradient_stem = builder_.stem(parameter.name + ".weights_gradient");
  }
  for (std::uint32_t part = 0; part < parameter.parts; ++part) {
    const Label label{builder_.stem(parameter.name + ".weights"), {parameter.parts > 1 ? part : kNoId, kNoId, kNoId}};
    data.weights.push_back(builder_.add_datum(
        {data.part_bytes, label, kNoId, false, parameter.is_buffer ? TensorKind::other : TensorKind::weights}));
  }
}

void ModelReplica::begin_step(std::uint32_t step) {
  step_ = step;
  for (ParameterData& data : parameters_) {
    data.gradient.clear();
    for (std::uint32_t part = 0; part < data.weights.size() && data.merge != kNoId; ++part) {
      const Label label{data.gradient_stem, {step_, data.weights.size() > 1 ? part : kNoId, kNoId}};
      data.gradient.push_back(builder_.add_datum({data.part_bytes, label, data.merge, true, TensorKind::gradients}));
    }
  }
}

// With no optimiser, the gradients still last until the step ends.
void ModelReplica::add_update(ParameterId id, const std::vector<DataId>& gradient) {
  const ParameterData& data = parameters_[id];
  if (data.update == kNoId) {
    for (const DataId part : gradient) builder_.annotations().kept_data.emplace_back(builder_.next_task() - 1, part);
    return;
  }
  std::vector<Access> accesses;
  for (const DataId part : gradient) accesses.push_back({part, AccessMode::read, Role::weights_gradient});
  for (const DataId part : data.weights) accesses.push_back({part, AccessMode::update, Role::weights});
  for (const DataId state : data.state) accesses.push_back({state, AccessMode::update, Role::optimizer_state});
  builder_.add_task({data.update, 0, {data.task_stem, {step_, kNoId, kNoId}}}, accesses);
}

}  // namespace dagcast
