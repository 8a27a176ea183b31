#include "workloads/training/task_emitter.hpp"

#include <algorithm>

namespace dagcast {

using Phase = Operator::Phase;

TaskEmitter::TaskEmitter(GraphBuilder& builder, const OperatorGraph& network, const TrainingPlan& plan)
    : builder_(builder), network_(network), plan_(plan), writers_(network.tensors.size()) {
  for (const Tensor& tensor : network.tensors) tensor_stems_.push_back(builder.stem(tensor.name));
  for (const Operator& call : network.operators) {
    task_stems_.push_back(builder.stem(call.name));
    for (const Use use : call.uses) {
      writers_[use.tensor] += use.mode == AccessMode::read ? 0 : 1;
      if (network.tensors[use.tensor].kind == TensorKind::samples &&
          std::ranges::count(sample_tensors_, use.tensor) == 0)
        sample_tensors_.push_back(use.tensor);
    }
  }
}

DataId TaskEmitter::add_datum(TensorId id, const Microbatch& microbatch) {
  const Tensor& tensor = network_.tensors[id];
  const Bytes bytes = tensor.element_bytes > 0 ? tensor.element_bytes : element_bytes(plan_.precision);
  return builder_.add_datum(
      {checked_bytes(element_count(shape_at(tensor.shape, microbatch.samples)) * static_cast<double>(bytes)),
       {tensor_stems_[id], {microbatch.step, microbatch.index, tensor.part}},
       kNoId,
       tensor.kind == TensorKind::activations,
       tensor.kind,
       tensor.channels});
}

Samples TaskEmitter::add_samples(const Microbatch& microbatch) {
  Samples samples;
  for (const TensorId id : sample_tensors_) samples.push_back(add_datum(id, microbatch));
  return samples;
}

Flow TaskEmitter::begin(const Microbatch& microbatch, Samples samples, const ModelReplica& replica,
                        std::int32_t priority) {
  return {microbatch, std::move(samples), &replica, microbatches_++, priority};
}

void TaskEmitter::end(Flow& flow) {
  for (const DataId data : flow.samples) builder_.wont_use(data);
  flow.data = {};
}

// The table is made late, since a step may have thousands of micro-batches and few that are under way.
DataId TaskEmitter::datum_of(Flow& flow, TensorId id) {
  if (flow.data.empty()) {
    flow.data.assign(network_.tensors.size(), kNoId);
    for (std::size_t index = 0; index < sample_tensors_.size(); ++index)
      flow.data[sample_tensors_[index]] = flow.samples[index];
  }
  return flow.data[id];
}

Access TaskEmitter::access_for(Flow& flow, Use use) {
  const Tensor& tensor = network_.tensors[use.tensor];
  if (tensor.kind == TensorKind::weights)
    return {flow.replica->weights(tensor.parameter)[tensor.part], AccessMode::read, use.role};
  if (tensor.kind == TensorKind::gradients) {
    const AccessMode alone =
        writers_[use.tensor] == 1 && use.mode == AccessMode::write ? AccessMode::write : AccessMode::accumulate;
    return {flow.replica->gradient(tensor.parameter)[tensor.part],
            flow.microbatch.is_whole_batch ? alone : plan_.gradient_mode, use.role};
  }
  if (datum_of(flow, use.tensor) == kNoId) flow.data[use.tensor] = add_datum(use.tensor, flow.microbatch);
  return {flow.data[use.tensor], use.mode, use.role};
}

OperationId TaskEmitter::operation(std::size_t index, std::uint64_t samples) {
  OperationId& known = operations_.try_emplace(samples, network_.operators.size(), kNoId).first->second[index];
  const Operator& call = network_.operators[index];
  if (known == kNoId)
    known = builder_.kernel(call.kernel, shape_at(call.shape, samples), call.precision.value_or(plan_.precision));
  return known;
}

// A recomputation's inputs have been there since the forward pass, so nothing else would keep it until it is needed.
// It also waits for the later layers' weight gradients, which may have a low priority and would keep their activations.
void TaskEmitter::hold_back(Flow& flow, TaskId recomputation) {
  if (flow.latest_backward != kNoId) builder_.add_dependency(flow.latest_backward, recomputation);
  for (const TaskId task : flow.recent_weight_tasks) builder_.add_dependency(task, recomputation);
  flow.recent_weight_tasks.clear();
}

void TaskEmitter::add_tasks(Flow& flow, OperatorRange range) {
  Annotations& notes = builder_.annotations();
  std::vector<Access> accesses;
  for (std::size_t index = range.begin; index < range.end; ++index) {
    const Operator& call = network_.operators[index];
    accesses.clear();
    for (const Use use : call.uses) accesses.push_back(access_for(flow, use));
    const OperationId work = operation(index, flow.microbatch.samples);
    const Label label{task_stems_[index], {flow.microbatch.step, flow.microbatch.index, call.part}};
    const TaskId task = builder_.add_task({work, flow.priority, label}, accesses);
    notes.microbatch_of[task] = flow.serial;
    for (const TensorId id : call.kept) {
      if (datum_of(flow, id) != kNoId) notes.kept_data.emplace_back(task, flow.data[id]);
    }
    if (call.phase != Phase::recompute) model_flops_ += builder_.flops(work);
    if (call.phase == Phase::recompute) hold_back(flow, task);
    if (call.phase == Phase::weights) flow.recent_weight_tasks.push_back(task);
    if (call.phase == Phase::loss || call.phase == Phase::backward) flow.latest_backward = task;
  }
}

}  // namespace dagcast
