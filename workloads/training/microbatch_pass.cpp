#include "workloads/training/microbatch_pass.hpp"

#include <algorithm>
#include <cmath>

namespace dagcast {
namespace {

// Tokens and labels are 32-bit integers, whatever the precision.
constexpr Precision kIndexPrecision = Precision::fp32;

// Rows and classes of the loss: an image or a vector is one row, a sequence has one for each token.
Shape loss_shape(const Shape& output, std::uint64_t samples) {
  const std::uint64_t rows = output.size() == 2 ? output[0] : 1;
  return {rows * samples, static_cast<std::uint64_t>(element_count(output)) / rows};
}

}  // namespace

MicrobatchPass::MicrobatchPass(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan)
    : builder_(builder),
      network_(network),
      layers_(network.layers()),
      plan_(plan),
      states_(layers_.size()),
      parameter_users_(network.parameters().size()) {
  constexpr std::array<const char*, kPhaseCount> kPhaseNames{":forward", ":recompute", ":backward", ":weights", ":sum"};
  for (LayerId id = 0; id < layers_.size(); ++id) {
    const Layer& layer = layers_[id];
    LayerState& state = states_[id];
    tensor_bytes(element_count(layer.output) * static_cast<double>(plan.microbatch), plan.precision);
    state.needs_gradient = layer.parameter != kNoId;
    for (const LayerId input : layer.inputs) state.needs_gradient |= states_[input].needs_gradient;
    if (layer.parameter != kNoId) ++parameter_users_[layer.parameter];
    for (std::size_t phase = 0; phase < kPhaseCount; ++phase) {
      state.task_stems[phase] = builder.stem(layer.name + kPhaseNames[phase]);
    }
    state.output_stem = builder.stem(layer.name + ".output");
    state.gradient_stem = builder.stem(layer.name + ".gradient");
  }
  if (plan.recompute) choose_checkpoints();
  choose_in_place_layers();
}

// As in torchvision, a ReLU, a bias or a residual sum overwrites an input that nothing else will read.
void MicrobatchPass::choose_in_place_layers() {
  std::vector<int> readers(layers_.size());
  for (const Layer& layer : layers_) {
    for (const LayerId input : layer.inputs) ++readers[input];
  }
  for (LayerId id = 1; id < layers_.size(); ++id) {
    const Layer& layer = layers_[id];
    if (layer.forward_kernel != "relu_forward" && layer.forward_kernel != "bias_forward" &&
        layer.forward_kernel != "add")
      continue;
    const LayerId input = layer.inputs.front();
    const Layer& source = layers_[input];
    const bool is_needed_later = readers[input] > 1 || source.backward_reads_output || layer.backward_reads_input ||
                                 (states_[input].is_checkpoint && !states_[id].is_checkpoint);
    // A layer without a kernel only shows another's tensor.
    states_[id].is_in_place = !is_needed_later && !source.forward_kernel.empty() && source.split == layer.split &&
                              source.output == layer.output;
  }
}

// About the square root of the layers form each segment (Chen et al., "Training deep nets with sublinear memory
// cost", 2016). What crosses into a later segment is kept, and so is the last segment, which is needed at once.
void MicrobatchPass::choose_checkpoints() {
  const auto length = static_cast<LayerId>(std::ceil(std::sqrt(layers_.size())));
  const auto last_segment = static_cast<LayerId>(layers_.size() - 1) / length;
  for (LayerId id = 1; id < layers_.size(); ++id) {
    states_[id].is_checkpoint = id / length == last_segment;
    for (const LayerId input : layers_[id].inputs) states_[input].is_checkpoint |= input / length != id / length;
  }
}

double MicrobatchPass::estimate_task_count() const {
  double count = 1;
  for (LayerId id = 1; id < layers_.size(); ++id) {
    const Layer& layer = layers_[id];
    count += task_count(id, kForward) * (states_[id].is_checkpoint ? 1.0 : 2.0) + task_count(id, kBackward);
    if (!layer.weights_kernel.empty()) count += task_count(id, kWeights);
  }
  return count;
}

Samples MicrobatchPass::add_samples(const Microbatch& microbatch) {
  const double elements = element_count(layers_.front().output) * static_cast<double>(microbatch.samples);
  const auto rows = static_cast<double>(loss_shape(layers_.back().output, microbatch.samples)[0]);
  const std::array indices{microbatch.step, microbatch.index, kNoId};
  return {builder_.add_datum({tensor_bytes(elements, network_.takes_tokens() ? kIndexPrecision : plan_.precision),
                              {builder_.stem("input"), indices},
                              kNoId,
                              false,
                              TensorKind::samples,
                              layers_.front().output.back()}),
          builder_.add_datum({tensor_bytes(rows, kIndexPrecision),
                              {builder_.stem("labels"), indices},
                              kNoId,
                              false,
                              TensorKind::samples})};
}

Flow MicrobatchPass::begin(const Microbatch& microbatch, Samples samples,
                           const std::vector<ParameterData>& parameters) {
  Flow flow{microbatch,
            samples,
            &parameters,
            std::vector<Tensor>(layers_.size()),
            std::vector<std::vector<Tensor>>(layers_.size()),
            microbatches_++};
  flow.outputs.front() = {samples.input};
  return flow;
}

void MicrobatchPass::forward(Flow& flow, LayerId id) {
  flow_ = &flow;
  add_forward(id, kForward);
}

void MicrobatchPass::backward(Flow& flow, LayerId id) {
  flow_ = &flow;
  if (flow.gradients[id].empty()) return;
  const Tensor gradient = sum_gradients(id);
  // PyTorch computes the input's gradient first, and DAHL, which goes by layer, the weights'. A pipeline stage hands
  // its input's gradient on only once its whole pass is done.
  const bool weights_go_first = plan_.is_by_layer || plan_.stages > 1;
  if (!weights_go_first) add_input_backward(id, gradient);
  if (!layers_[id].weights_kernel.empty()) add_weights_backward(id, gradient);
  if (weights_go_first) add_input_backward(id, gradient);
}

void MicrobatchPass::end(const Flow& flow) {
  builder_.wont_use(flow.samples.input);
  builder_.wont_use(flow.samples.labels);
}

void MicrobatchPass::add_forward(LayerId id, Phase phase) {
  const Layer& layer = layers_[id];
  for (const LayerId input : layer.inputs) kept_output(input);
  if (layer.forward_kernel.empty()) {
    flow_->outputs[id] = flow_->outputs[layer.inputs[0]];
    return;
  }
  const bool is_in_place = states_[id].is_in_place;
  flow_->outputs[id] =
      is_in_place ? flow_->outputs[layer.inputs[0]] : new_tensor(id, states_[id].output_stem, layer.split);
  for (std::uint32_t part = 0; part < layer.split; ++part) {
    for (std::size_t i = is_in_place ? 1 : 0; i < layer.inputs.size(); ++i) {
      use(flow_->outputs[layer.inputs[i]], nth(Role::input, i), AccessMode::read, part,
          layer.mixes_channels ? 1 : layer.split);
    }
    if (layer.parameter != kNoId)
      use((*flow_->parameters)[layer.parameter].weights, Role::weights, AccessMode::read, part, layer.split);
    use(flow_->outputs[id], Role::output, is_in_place ? AccessMode::update : AccessMode::write, part, layer.split);
    const TaskId task = submit(id, phase, part);
    if (phase == kRecompute) hold_back(task);
  }
}

// A recomputation's inputs have been there since the forward pass, so nothing else would keep it until it is needed.
// It also waits for the later layers' weight gradients, which may have a low priority and would keep their activations.
void MicrobatchPass::hold_back(TaskId recomputation) {
  builder_.add_dependency(flow_->latest_backward, recomputation);
  for (const TaskId task : flow_->recent_weight_tasks) builder_.add_dependency(task, recomputation);
  flow_->recent_weight_tasks.clear();
}

const Tensor& MicrobatchPass::kept_output(LayerId id) {
  if (flow_->outputs[id].empty()) add_forward(id, kRecompute);
  return flow_->outputs[id];
}

void MicrobatchPass::loss(Flow& flow) {
  flow_ = &flow;
  const auto last = static_cast<LayerId>(layers_.size() - 1);
  flow_->gradients[last] = {new_tensor(last, states_[last].gradient_stem, 1)};
  use(flow_->outputs[last], Role::input, AccessMode::read);
  use({flow.samples.labels}, Role::labels, AccessMode::read);
  use(flow_->gradients[last][0], Role::input_gradient, AccessMode::write);
  const OperationId loss =
      builder_.kernel("cross_entropy", loss_shape(layers_[last].output, flow_->microbatch.samples), plan_.precision);
  flow_->latest_backward = submit({loss, 0, label(builder_.stem("loss"), 0, 1)}, false);
  for (LayerId id = 0; id <= last; ++id) {
    if (!states_[id].is_checkpoint) flow.outputs[id].clear();
  }
}

Tensor MicrobatchPass::sum_gradients(LayerId id) {
  const std::vector<Tensor> contributions = std::exchange(flow_->gradients[id], {});
  Tensor sum = contributions[0];
  for (std::size_t i = 1; i < contributions.size(); ++i) {
    use(sum, Role::input, AccessMode::read);
    use(contributions[i], nth(Role::input, 1), AccessMode::read);
    sum = new_tensor(id, states_[id].gradient_stem, 1);
    use(sum, Role::output, AccessMode::write);
    flow_->latest_backward = submit(id, kSum, 0);
  }
  return sum;
}

void MicrobatchPass::add_input_backward(LayerId id, const Tensor& gradient) {
  const Layer& layer = layers_[id];
  const std::uint32_t parts = task_count(id, kBackward);
  std::vector<Tensor> results;
  for (const LayerId input : layer.inputs) {
    if (!states_[input].needs_gradient) continue;
    results.push_back(parts == 0 ? gradient : new_tensor(input, states_[input].gradient_stem, parts));
    flow_->gradients[input].push_back(results.back());
  }
  const bool yields_parameter_gradient = layer.parameter != kNoId && layer.weights_kernel.empty();
  if (results.empty() && !yields_parameter_gradient) return;

  std::vector<Tensor> inputs;
  for (const LayerId input : layer.inputs) inputs.push_back(layer.backward_reads_input ? kept_output(input) : Tensor());
  const Tensor output = layer.backward_reads_output ? kept_output(id) : Tensor();
  for (std::uint32_t part = 0; part < parts; ++part) {
    use(gradient, Role::output_gradient, AccessMode::read, part, parts);
    for (std::size_t i = 0; i < inputs.size(); ++i) use(inputs[i], nth(Role::input, i), AccessMode::read, part, parts);
    use(output, Role::output, AccessMode::read, part, parts);
    if (layer.parameter != kNoId) use((*flow_->parameters)[layer.parameter].weights, Role::weights, AccessMode::read);
    for (std::size_t i = 0; i < results.size(); ++i) {
      use(results[i], nth(Role::input_gradient, i), AccessMode::write, part, parts);
    }
    if (yields_parameter_gradient)
      use((*flow_->parameters)[layer.parameter].gradient, Role::weights_gradient, gradient_mode(layer.parameter));
    flow_->latest_backward = submit(id, kBackward, part);
  }
}

void MicrobatchPass::add_weights_backward(LayerId id, const Tensor& gradient) {
  const Layer& layer = layers_[id];
  const Tensor input = layer.weights_reads_input ? kept_output(layer.inputs[0]) : Tensor();
  const std::uint32_t parts = task_count(id, kWeights);
  for (std::uint32_t part = 0; part < parts; ++part) {
    use(gradient, Role::output_gradient, AccessMode::read, part, parts);
    use(input, Role::input, AccessMode::read);
    use((*flow_->parameters)[layer.parameter].gradient, Role::weights_gradient, gradient_mode(layer.parameter), part,
        parts);
    flow_->recent_weight_tasks.push_back(submit(id, kWeights, part));
  }
}

AccessMode MicrobatchPass::gradient_mode(ParameterId parameter) const {
  if (!flow_->microbatch.is_whole_batch) return plan_.gradient_mode;
  return parameter_users_[parameter] == 1 ? AccessMode::write : AccessMode::accumulate;
}

// A split convolution's filters are apart, but every one of them adds to the gradient of the whole input.
std::uint32_t MicrobatchPass::task_count(LayerId id, Phase phase) const {
  const Layer& layer = layers_[id];
  if (phase == kSum) return 1;
  if (phase == kWeights) return layer.mixes_channels ? layer.split : 1;
  if (phase == kBackward) return layer.backward_kernel.empty() ? 0 : (layer.mixes_channels ? 1 : layer.split);
  return layer.forward_kernel.empty() ? 0 : layer.split;
}

OperationId MicrobatchPass::operation(LayerId id, Phase phase) {
  const auto [entry, added] = states_[id].operations.try_emplace({phase, flow_->microbatch.samples});
  if (!added) return entry->second;
  const Layer& layer = layers_[id];
  const std::array<std::string_view, kPhaseCount> kernels{layer.forward_kernel, layer.forward_kernel,
                                                          layer.backward_kernel, layer.weights_kernel, "add"};
  Shape shape = phase == kSum ? Shape{static_cast<std::uint64_t>(element_count(layer.output))} : layer.dimensions;
  shape[0] *= flow_->microbatch.samples;
  if (const std::uint32_t parts = task_count(id, phase); parts > 1) shape[layer.channel_dimension] /= parts;
  return entry->second = builder_.kernel(kernels[phase], shape, plan_.precision);
}

Label MicrobatchPass::label(std::uint32_t stem, std::uint32_t part, std::uint32_t parts) const {
  return {stem, {flow_->microbatch.step, flow_->microbatch.index, parts > 1 ? part : kNoId}};
}

Tensor MicrobatchPass::new_tensor(LayerId shaped_like, std::uint32_t stem, std::uint32_t parts) {
  const double elements = element_count(layers_[shaped_like].output) * static_cast<double>(flow_->microbatch.samples);
  Tensor tensor;
  for (std::uint32_t part = 0; part < parts; ++part) {
    tensor.push_back(
        builder_.add_datum({tensor_bytes(elements / parts, plan_.precision), label(stem, part, parts), kNoId, true,
                            TensorKind::activations, layers_[shaped_like].output.back() / parts}));
  }
  return tensor;
}

// A task that works on one slice takes just that slice of a tensor that is cut the same way, and all of any other.
void MicrobatchPass::use(const Tensor& tensor, Role role, AccessMode mode, std::uint32_t part, std::uint32_t parts) {
  if (parts > 1 && tensor.size() == parts) {
    accesses_.push_back({tensor[part], mode, role});
    return;
  }
  for (const DataId data : tensor) accesses_.push_back({data, mode, role});
}

TaskId MicrobatchPass::submit(LayerId id, Phase phase, std::uint32_t part) {
  const Label name = label(states_[id].task_stems[phase], part, task_count(id, phase));
  return submit({operation(id, phase), flow_->priority, name}, phase == kRecompute);
}

TaskId MicrobatchPass::submit(const Task& task, bool is_recomputation) {
  const TaskId id = builder_.add_task(task, accesses_);
  accesses_.clear();
  builder_.annotations().microbatch_of[id] = flow_->serial;
  if (!is_recomputation) model_flops_ += builder_.flops(task.operation);
  return id;
}

}  // namespace dagcast
