#include "workloads/training/batch_schedule.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

namespace dagcast {

BatchSchedule::BatchSchedule(GraphBuilder& builder, const OperatorGraph& network, const TrainingPlan& plan)
    : builder_(builder),
      network_(network),
      plan_(plan),
      emitter_(builder, network, plan),
      stages_(cut_into_stages(network, plan)) {
  replicas_.emplace_back(builder_, network_, plan_);
  if (plan.has_backward) fill_buckets();
}

// From the last layer back, which is the order in which the gradients are complete.
void BatchSchedule::fill_buckets() {
  for (auto id = static_cast<ParameterId>(network_.parameters.size()); id-- > 0;) {
    if (!network_.parameters[id].is_trained) continue;
    const std::uint32_t stage = stages_.of_parameters[id];
    if (buckets_.empty() || buckets_.back().bytes >= plan_.bucket_bytes || buckets_.back().stage != stage)
      buckets_.push_back({stage});
    buckets_.back().bytes += replicas_[0].parameter_bytes(id);
    buckets_.back().parameters.push_back(id);
  }
}

double BatchSchedule::tasks_per_step() const {
  const double replicas = plan_.replicas;
  const double sharers = plan_.serving ? 1 : replicas;
  const auto samples = static_cast<double>(plan_.serving ? plan_.batch : std::min(plan_.batch, plan_.samples));
  const double passes = sharers * std::ceil(samples / sharers / static_cast<double>(plan_.microbatch));
  return passes * static_cast<double>(network_.operators.size()) +
         (plan_.has_backward ? replicas * static_cast<double>(network_.parameters.size()) : 0) +
         (replicas > 1 ? static_cast<double>(buckets_.size()) * all_reduce_task_count(plan_.all_reduce, replicas) : 0);
}

void BatchSchedule::add_replicas() {
  while (replicas_.size() < plan_.replicas) replicas_.emplace_back(builder_, network_, plan_);
}

std::vector<Microbatch> BatchSchedule::cut(std::uint32_t step, std::uint32_t first_index, std::uint64_t samples) const {
  std::vector<Microbatch> microbatches;
  for (std::uint64_t done = 0; done < samples; done += plan_.microbatch)
    microbatches.push_back(
        {step, first_index++, std::min(plan_.microbatch, samples - done), samples <= plan_.microbatch});
  return microbatches;
}

Flow BatchSchedule::begin(const Share& share, std::size_t index) {
  const Microbatch& microbatch = share.microbatches[index];
  return emitter_.begin(microbatch, share.take(microbatch), replicas_[share.replica], share.priority);
}

std::uint32_t BatchSchedule::bind(std::uint32_t replica, std::uint32_t stage) {
  const std::uint32_t rank = replica * plan_.stages + stage;
  if (plan_.has_ranks) builder_.bind({Binding::Kind::rank, rank});
  return rank;
}

void BatchSchedule::add_step(std::uint32_t step, std::uint64_t batch, bool is_first, const SampleSource& take) {
  std::uint32_t index = 0;
  for (std::uint32_t replica = 0; replica < plan_.replicas; ++replica) {
    replicas_[replica].begin_step(step);
    const Share share{
        replica, cut(step, index, std::max<std::uint64_t>(1, (batch + plan_.replicas - 1 - replica) / plan_.replicas)),
        take};
    index += share.microbatches.size();
    if (plan_.is_by_layer) {
      if (!is_first) pause_to_clear(1, batch);
      add_by_layer(share);
    } else if (plan_.has_backward) {
      add_pipeline(share);
    } else {
      add_forward_only(share);
    }
  }
  for (const Bucket& bucket : buckets_) {
    if (!plan_.is_by_layer) add_updates(step, bucket);
  }
}

std::vector<Access> BatchSchedule::add_request(std::uint32_t request, std::uint32_t replica) {
  const SampleSource make = [&](const Microbatch& microbatch) { return emitter_.add_samples(microbatch); };
  return add_forward_only({replica, cut(request, 0, plan_.batch), make, -static_cast<std::int32_t>(request)});
}

// A communication task first fetches what other stages made, so that it arrives while the stage works. Returns the
// first task after that one.
TaskId BatchSchedule::add_pass(Flow& flow, const Stage::Pass& pass) {
  std::vector<Access> accesses;
  for (const TensorId id : pass.arriving) accesses.push_back({emitter_.datum_of(flow, id), AccessMode::read});
  if (!accesses.empty()) {
    const Label label{builder_.stem("fetch"), {flow.microbatch.step, flow.microbatch.index, kNoId}};
    builder_.add_task({builder_.operation({.kernel = std::string(kCommunication)}), flow.priority, label}, accesses);
  }
  const TaskId first = builder_.next_task();
  emitter_.add_tasks(flow, pass.operators);
  return first;
}

std::vector<Access> BatchSchedule::add_forward_only(const Share& share) {
  std::vector<Access> outputs;
  for (std::size_t index = 0; index < share.microbatches.size(); ++index) {
    Flow flow = begin(share, index);
    for (std::uint32_t stage = 0; stage < plan_.stages; ++stage) {
      bind(share.replica, stage);
      add_pass(flow, stages_.stages[stage].forward);
    }
    for (const TensorId id : network_.outputs) outputs.push_back({emitter_.datum_of(flow, id), AccessMode::read});
    emitter_.end(flow);
  }
  return outputs;
}

// How many forward passes the stage may have begun. GPipe does all those of a wave first. 1F1B does only enough to
// fill the later stages, then alternates. Without ranks, the order of submission leaves that to the scheduler.
std::size_t BatchSchedule::most_forwards(std::uint32_t stage, std::size_t backwards) const {
  const std::size_t limit =
      plan_.has_ranks ? plan_.in_flight.value_or(plan_.is_gpipe ? kAllInFlight : plan_.stages) : 1;
  if (plan_.is_gpipe) return (backwards / limit + 1) * limit;
  return backwards + (limit > stage ? limit - stage : 1);
}

void BatchSchedule::add_pipeline(const Share& share) {
  struct Progress {
    std::size_t forwards = 0;
    std::size_t backwards = 0;
    TaskId last_task = kNoId;
  };
  const std::size_t count = share.microbatches.size();
  std::deque<Flow> flows;
  std::vector<Progress> progress(plan_.stages);
  while (progress[0].backwards < count) {
    for (std::uint32_t stage = 0; stage < plan_.stages; ++stage) {
      Progress& own = progress[stage];
      const bool is_last = stage + 1 == plan_.stages;
      const bool goes_forward = own.forwards < std::min(count, most_forwards(stage, own.backwards));
      const std::size_t available = goes_forward ? (stage == 0 ? count : progress[stage - 1].forwards)
                                                 : (is_last ? own.forwards : progress[stage + 1].backwards);
      std::size_t& next = goes_forward ? own.forwards : own.backwards;
      if (next == available) continue;
      bind(share.replica, stage);
      if (next == flows.size()) flows.push_back(begin(share, next));
      Flow& flow = flows[next++];
      const TaskId first =
          add_pass(flow, goes_forward ? stages_.stages[stage].forward : stages_.stages[stage].backward);
      for (TaskId task = first; task < builder_.next_task() && own.last_task != kNoId && plan_.stages > 1; ++task)
        builder_.add_dependency(own.last_task, task);
      if (first < builder_.next_task()) own.last_task = builder_.next_task() - 1;
      if (!goes_forward && stage == 0) emitter_.end(flow);
    }
  }
}

// All the micro-batches that may be in flight go through a layer before any goes on. A parameter is updated as soon as
// its gradient is complete.
void BatchSchedule::add_by_layer(const Share& share) {
  const std::vector<Operator>& calls = network_.operators;
  std::vector<std::size_t> completed_at(network_.parameters.size(), SIZE_MAX);
  for (std::size_t index = 0; index < calls.size(); ++index) {
    for (const Use use : calls[index].uses) {
      if (const ParameterId id = network_.tensors[use.tensor].parameter;
          id != kNoId && network_.parameters[id].is_trained)
        completed_at[id] = index;
    }
  }
  const auto turn_of = [](const Operator& call) {
    return std::pair(call.layer, std::min(call.phase, Operator::Phase::recompute));
  };
  ModelReplica& replica = replicas_[share.replica];
  for (std::size_t next = 0; next < share.microbatches.size();) {
    std::vector<Flow> wave;
    std::uint64_t samples = 0;
    for (; next < share.microbatches.size() && wave.size() < plan_.in_flight; ++next)
      samples += wave.emplace_back(begin(share, next)).microbatch.samples;
    for (OperatorRange turn; (turn.begin = turn.end) < calls.size();) {
      const Operator& first = calls[turn.begin];
      while (turn.end < calls.size() && turn_of(calls[turn.end]) == turn_of(first)) ++turn.end;
      if (first.is_on_way_back() && network_.layers[first.layer].pauses_backward) pause_to_clear(first.layer, samples);
      for (Flow& flow : wave) emitter_.add_tasks(flow, turn);
      for (ParameterId id = 0; id < completed_at.size() && next == share.microbatches.size(); ++id) {
        if (completed_at[id] >= turn.begin && completed_at[id] < turn.end) replica.add_update(id, replica.gradient(id));
      }
    }
    for (Flow& flow : wave) emitter_.end(flow);
  }
}

void BatchSchedule::pause_to_clear(LayerId layer, std::uint64_t samples) {
  builder_.annotations().pauses.push_back(
      {builder_.next_task(),
       tensor_bytes(element_count({network_.layers[layer].output_elements, samples}), plan_.precision)});
}

void BatchSchedule::add_updates(std::uint32_t step, const Bucket& bucket) {
  std::vector<Contribution> sums;
  for (std::uint32_t replica = 0; replica < plan_.replicas && plan_.replicas > 1; ++replica) {
    const Label label{builder_.stem("bucket"), {step, static_cast<std::uint32_t>(&bucket - buckets_.data()), replica}};
    sums.push_back(
        {bind(replica, bucket.stage), builder_.add_datum({bucket.bytes, label, kNoId, true, TensorKind::gradients})});
    std::vector<Access> accesses{{sums.back().buffer, AccessMode::write}};
    for (const ParameterId id : bucket.parameters) {
      for (const DataId part : replicas_[replica].gradient(id)) accesses.push_back({part, AccessMode::read});
    }
    builder_.add_task({builder_.operation({.kernel = std::string(kCommunication)}), 0, label}, accesses);
  }
  if (!sums.empty()) add_all_reduce(builder_, plan_.all_reduce, sums, bucket.bytes);
  for (std::uint32_t replica = 0; replica < plan_.replicas; ++replica) {
    bind(replica, bucket.stage);
    for (const ParameterId id : bucket.parameters)
      replicas_[replica].add_update(id,
                                    sums.empty() ? replicas_[replica].gradient(id) : std::vector{sums[replica].buffer});
  }
}

}  // namespace dagcast
