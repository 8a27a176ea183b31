#include "workloads/training/rank_program.hpp"

#include <algorithm>
#include <utility>

namespace dagcast {

using Kind = Collective::Kind;

namespace {

bool is_repeated(const Share& share, std::uint32_t index) {
  return share.repeats && index + 1 >= kMicrobatchesInFull && index + 1 < share.microbatches.size();
}

}  // namespace

RankProgram::RankProgram(GraphBuilder& builder, StageProgram& stage, const TrainingPlan& plan, std::uint32_t rank)
    : builder_(builder),
      stage_(stage),
      plan_(plan),
      calls_(builder, plan, rank),
      replica_(builder, stage.network, plan) {}

Flow RankProgram::begin(const Share& share, std::uint32_t index) {
  Flow flow{share.microbatches[index], {}, &replica_, &calls_, share.first_serial + index, share.priority};
  if (is_repeated(share, index)) return flow;
  if (share.batch_in_epoch == kNoId) {
    flow.samples = stage_.emitter.add_samples(flow.microbatch);
    return flow;
  }
  const auto [known, is_new] = data_set_.try_emplace({share.batch_in_epoch, index, flow.microbatch.samples});
  if (is_new)
    known->second =
        stage_.emitter.add_samples({share.batch_in_epoch, flow.microbatch.index, flow.microbatch.samples, false});
  flow.samples = known->second;
  return flow;
}

// A step begins once the collectives and copies that follow the previous one's updates have ended.
void RankProgram::add_step(std::uint32_t step, const Share& share, bool is_first) {
  if (plan_.has_ranks) builder_.bind({Binding::Kind::rank, calls_.rank()});
  replica_.begin_step(step_ = step);
  if (plan_.is_by_layer) {
    if (!is_first)
      pause_to_clear(1, (share.microbatches.size() - 1) * plan_.microbatch + share.microbatches.back().samples);
    add_by_layer(share);
    return;
  }
  for (const TaskId task : std::exchange(awaited_, {})) builder_.add_dependency(task, builder_.next_task());
  add_turns(share);
  if (plan_.has_backward) add_updates();
}

std::vector<Access> RankProgram::add_request(const Share& share) {
  if (plan_.has_ranks) builder_.bind({Binding::Kind::rank, calls_.rank()});
  return add_turns(share);
}

std::vector<Access> RankProgram::add_turns(const Share& share) {
  const std::uint32_t last_chunk = plan_.has_backward ? 0 : plan_.interleave - 1;
  std::map<std::uint32_t, Flow> flows;
  std::vector<Access> outputs;
  for (const Turn& turn : order_turns(plan_, stage_.stage, share.microbatches.size())) {
    if (!flows.contains(turn.microbatch)) flows.emplace(turn.microbatch, begin(share, turn.microbatch));
    Flow& flow = flows.at(turn.microbatch);
    if (const PassRange* pass = stage_.pass(turn.chunk, turn.is_backward)) add_pass(flow, *pass, share, turn);
    if (turn.is_backward != plan_.has_backward || turn.chunk != last_chunk) continue;
    for (const TensorId id : plan_.serving ? stage_.network.outputs : std::vector<TensorId>())
      outputs.push_back({stage_.emitter.datum_of(flow, id), AccessMode::read});
    stage_.emitter.end(flow);
    flows.erase(turn.microbatch);
  }
  return outputs;
}

void RankProgram::add_pass(Flow& flow, const PassRange& pass, const Share& share, const Turn& turn) {
  Repeat& original = originals_[{turn.chunk, turn.is_backward}];
  if (is_repeated(share, turn.microbatch)) {
    stage_.emitter.add_repeat(flow, pass, original);
    return;
  }
  const TaskId first = builder_.next_task();
  stage_.emitter.add_tasks(flow, {pass.all.begin, pass.body.begin});
  original.first = builder_.next_task();
  add_body(flow, pass.body, turn.microbatch + 1 == share.microbatches.size());
  original.last = builder_.next_task() - 1;
  stage_.emitter.add_tasks(flow, {pass.body.end, pass.all.end});
  if (plan_.mesh.stages > 1 && plan_.has_backward && !plan_.is_kept_in_order)
    keep_order_of_passes(first, original.last + 1);
}

// Each bucket leaves as soon as the step's last micro-batch has completed it.
void RankProgram::add_body(Flow& flow, OperatorRange body, bool completes_gradients) {
  const std::size_t first = body.begin;
  for (std::size_t bucket = 0;
       bucket < stage_.buckets.size() && completes_gradients && plan_.sharding < Sharding::gradients; ++bucket) {
    const std::size_t last = stage_.buckets[bucket].complete_at;
    if (last < first || last >= body.end) continue;
    stage_.emitter.add_tasks(flow, {std::exchange(body.begin, last + 1), last + 1});
    exchange(bucket, plan_.sharding == Sharding::none ? Kind::all_reduce : Kind::reduce_scatter);
  }
  stage_.emitter.add_tasks(flow, body);
}

// An accelerator keeps to the order of submission anyway, but a CPU's scheduler does not.
void RankProgram::keep_order_of_passes(TaskId first, TaskId body_end) {
  const Annotations& notes = builder_.annotations();
  for (TaskId task = first; task < body_end && end_of_latest_pass_ != kNoId; ++task)
    builder_.add_dependency(end_of_latest_pass_, task);
  for (TaskId task = first; task < body_end; ++task)
    end_of_latest_pass_ = notes.collectives[task] ? end_of_latest_pass_ : task;
  for (TaskId send = body_end; send < builder_.next_task() && end_of_latest_pass_ != kNoId; ++send)
    builder_.add_dependency(end_of_latest_pass_, send);
}

// All the micro-batches that may be in flight go through a layer before any goes on. A parameter is updated as soon as
// its gradient is complete.
void RankProgram::add_by_layer(const Share& share) {
  const std::vector<Operator>& calls = stage_.network.operators;
  const auto turn_of = [](const Operator& call) {
    return std::pair(call.layer, std::min(call.phase, Operator::Phase::recompute));
  };
  for (std::uint32_t next = 0; next < share.microbatches.size();) {
    std::vector<Flow> wave;
    std::uint64_t samples = 0;
    for (; next < share.microbatches.size() && wave.size() < plan_.in_flight; ++next)
      samples += wave.emplace_back(begin(share, next)).microbatch.samples;
    for (OperatorRange turn; (turn.begin = turn.end) < calls.size();) {
      const Operator& first = calls[turn.begin];
      while (turn.end < calls.size() && turn_of(calls[turn.end]) == turn_of(first)) ++turn.end;
      if (first.is_on_way_back() && stage_.network.layers[first.layer].pauses_backward)
        pause_to_clear(first.layer, samples);
      for (Flow& flow : wave) stage_.emitter.add_tasks(flow, turn);
      for (ParameterId id = 0; id < stage_.complete_at.size() && next == share.microbatches.size(); ++id) {
        if (stage_.complete_at[id] >= turn.begin && stage_.complete_at[id] < turn.end)
          replica_.add_updates({&id, 1}, calls_);
      }
    }
    for (Flow& flow : wave) stage_.emitter.end(flow);
  }
}

void RankProgram::pause_to_clear(LayerId layer, std::uint64_t samples) {
  builder_.annotations().pauses.push_back(
      {builder_.next_task(),
       tensor_bytes(element_count({stage_.network.layers[layer].output_elements, samples}), plan_.precision)});
}

// An all-gather is of a bucket's weights, and the others are of its gradients. All work in place.
void RankProgram::exchange(std::size_t bucket, Kind kind) {
  const StageProgram::Bucket& own = stage_.buckets[bucket];
  if (plan_.mesh.size_of(own.copies) == 1) return;
  std::vector<Access> accesses;
  Bytes bytes = 0;
  for (const ParameterId id : own.parameters) {
    const Parameter& parameter = stage_.network.parameters[id];
    bytes +=
        kind == Kind::all_gather ? parameter.elements * plan_.weight_bytes(parameter) : replica_.gradient_bytes(id);
    for (const DataId part : kind == Kind::all_gather ? replica_.weights(id) : replica_.gradient(id))
      accesses.push_back({part, AccessMode::update});
  }
  calls_.add({kind, own.copies}, bytes,
             {builder_.stem(fmt::format("bucket:{}", collective_name(kind))),
              {step_, static_cast<std::uint32_t>(bucket), kNoId}},
             accesses);
}

void RankProgram::add_updates() {
  const TaskId first = builder_.next_task();
  const std::vector<Parameter>& parameters = stage_.network.parameters;
  std::vector<ParameterId> ids;
  for (ParameterId id = 0; id < parameters.size(); ++id) {
    if (!parameters[id].is_trained) continue;
    ids.push_back(id);
    if (parameters[id].stages.empty()) continue;
    std::vector<Access> accesses;
    for (const DataId part : replica_.gradient(id)) accesses.push_back({part, AccessMode::update});
    calls_.add_across(parameters[id].stages, replica_.gradient_bytes(id),
                      {builder_.stem(parameters[id].name + ":all_reduce"), {step_, kNoId, kNoId}}, accesses);
  }
  // A framework waits for all the gradients, and those of the first layer are the last to come. A scheduler can begin
  // with the last layer's.
  if (!plan_.has_ranks || plan_.mesh.ranks() == 1) std::ranges::reverse(ids);
  replica_.add_updates(ids, calls_);
  const bool gathers = !plan_.optimizer.kernel.empty() &&
                       (plan_.sharding == Sharding::optimizer || plan_.sharding == Sharding::gradients);
  for (std::size_t bucket = stage_.buckets.size(); gathers && bucket-- > 0;) exchange(bucket, Kind::all_gather);
  for (TaskId task = first; task < builder_.next_task(); ++task) {
    if (std::as_const(builder_.annotations()).collectives[task]) awaited_.push_back(task);
  }
}

}  // namespace dagcast
