#pragma once

#include <functional>

#include "workloads/training/stages.hpp"

namespace dagcast {

/// The order in which micro-batches go through a network's operators. Training on one device or on many, and inference,
/// all take their tasks from here. Stage s of replica r has rank r * stages + s.
class BatchSchedule {
 public:
  /// Gives the data of each micro-batch in turn.
  using SampleSource = std::function<Samples(const Microbatch&)>;

  BatchSchedule(GraphBuilder& builder, const OperatorGraph& network, const TrainingPlan& plan);

  /// About how many tasks a step has. It needs no replica yet, so that an oversized graph is refused quickly.
  double tasks_per_step() const;
  void add_replicas();
  TaskEmitter& emitter() { return emitter_; }

  /// The replicas share out the batch. A short one is padded, so that each has a sample.
  void add_step(std::uint32_t step, std::uint64_t batch, bool is_first, const SampleSource& take);

  /// The forward passes of one batch on one replica. Returns the reads of their outputs.
  std::vector<Access> add_request(std::uint32_t request, std::uint32_t replica);

 private:
  struct Bucket {
    std::uint32_t stage;
    Bytes bytes = 0;
    std::vector<ParameterId> parameters = {};
  };
  /// One replica's part of a step.
  struct Share {
    std::uint32_t replica;
    std::vector<Microbatch> microbatches;
    const SampleSource& take;
    std::int32_t priority = 0;
  };

  void fill_buckets();
  std::vector<Microbatch> cut(std::uint32_t step, std::uint32_t first_index, std::uint64_t samples) const;
  Flow begin(const Share& share, std::size_t index);
  std::uint32_t bind(std::uint32_t replica, std::uint32_t stage);
  TaskId add_pass(Flow& flow, const Stage::Pass& pass);
  std::vector<Access> add_forward_only(const Share& share);
  std::size_t most_forwards(std::uint32_t stage, std::size_t backwards) const;
  void add_pipeline(const Share& share);
  void add_by_layer(const Share& share);
  void pause_to_clear(LayerId layer, std::uint64_t samples);
  void add_updates(std::uint32_t step, const Bucket& bucket);

  GraphBuilder& builder_;
  const OperatorGraph& network_;
  const TrainingPlan& plan_;
  TaskEmitter emitter_;
  Stages stages_;
  std::vector<ModelReplica> replicas_;
  std::vector<Bucket> buckets_;
};

}  // namespace dagcast
