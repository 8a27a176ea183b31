#pragma once

#include <map>
#include <span>
#include <vector>

#include "workloads/training/model_replica.hpp"
#include "workloads/training/passes/insertions.hpp"

namespace dagcast {

struct Microbatch {
  std::uint32_t step;
  std::uint32_t index;
  std::uint64_t samples;
  bool is_whole_batch;
};

/// The data of a micro-batch's tensors of the kind `samples`, in the order of those.
using Samples = std::vector<DataId>;

/// One micro-batch on its way through the network.
struct Flow {
  Microbatch microbatch;
  Samples samples;
  const ModelReplica* replica;
  RankCalls* calls;
  std::uint32_t serial;  // among the micro-batches of all ranks
  std::int32_t priority = 0;
  std::vector<DataId> data = {};  // by tensor; kNoId until it is first written
  TaskId latest_backward = kNoId;
  std::vector<TaskId> recent_weight_tasks = {};
  std::map<std::uint32_t, DataId> lumps = {};  // by chunk: what a repeat keeps for the way back
};

/// Turns one stage's operators into tasks, and tensors into data, for one micro-batch after another.
class TaskEmitter {
 public:
  TaskEmitter(GraphBuilder& builder, const OperatorGraph& network, const TrainingPlan& plan);

  /// Of the tasks added so far, without recomputation.
  double model_flops() const { return model_flops_; }

  Samples add_samples(const Microbatch& microbatch);
  void add_tasks(Flow& flow, OperatorRange range);
  /// The pass's messages, and between them one task that stands for those of an earlier micro-batch.
  void add_repeat(Flow& flow, const PassRange& pass, Repeat original);
  void end(Flow& flow);

  /// Of a tensor that is a sample or has been written.
  DataId datum_of(Flow& flow, TensorId id);

 private:
  /// What a repeat of one pass needs to know of it.
  struct PassSummary {
    Bytes saved_bytes = 0;  // for the way back
    double model_flops = 0;
    OperationId operation = 0;
    std::uint32_t stem = 0;
  };

  Bytes bytes_of(const Extents& shape, Bytes element_bytes, std::uint64_t samples) const;
  PassSummary summarise(const PassRange& pass, std::uint64_t samples);
  DataId add_datum(TensorId id, const Microbatch& microbatch);
  Access access_for(Flow& flow, Use use);
  OperationId operation(std::size_t index, std::uint64_t samples);
  void add_exchange(Flow& flow, std::size_t index, std::vector<Access> accesses);
  void hold_back(Flow& flow, TaskId recomputation);

  GraphBuilder& builder_;
  const OperatorGraph& network_;
  const TrainingPlan& plan_;
  std::vector<TensorId> sample_tensors_;
  std::vector<int> writers_;  // by tensor
  std::vector<std::uint32_t> tensor_stems_;
  std::vector<std::uint32_t> task_stems_;
  std::map<std::uint64_t, std::vector<OperationId>> operations_;            // by samples, and then by operator
  std::map<std::pair<std::size_t, std::uint64_t>, PassSummary> summaries_;  // by first operator and samples
  double model_flops_ = 0;
};

}  // namespace dagcast
