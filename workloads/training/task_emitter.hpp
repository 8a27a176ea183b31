#pragma once

#include <map>
#include <span>
#include <vector>

#include "workloads/training/model_replica.hpp"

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
  std::uint32_t serial;  // among all the graph's micro-batches
  std::int32_t priority = 0;
  std::vector<DataId> data = {};  // by tensor; kNoId until it is first written
  TaskId latest_backward = kNoId;
  std::vector<TaskId> recent_weight_tasks = {};
};

/// Operators that follow each other, by their places in the graph.
struct OperatorRange {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Turns operators into tasks, and tensors into data, for one micro-batch after another.
class TaskEmitter {
 public:
  TaskEmitter(GraphBuilder& builder, const OperatorGraph& network, const TrainingPlan& plan);

  /// Of the tasks added so far, without recomputation.
  double model_flops() const { return model_flops_; }

  Samples add_samples(const Microbatch& microbatch);
  Flow begin(const Microbatch& microbatch, Samples samples, const ModelReplica& replica, std::int32_t priority);
  void add_tasks(Flow& flow, OperatorRange range);
  void end(Flow& flow);

  /// Of a tensor that is a sample or has been written.
  DataId datum_of(Flow& flow, TensorId id);

 private:
  DataId add_datum(TensorId id, const Microbatch& microbatch);
  Access access_for(Flow& flow, Use use);
  OperationId operation(std::size_t index, std::uint64_t samples);
  void hold_back(Flow& flow, TaskId recomputation);

  GraphBuilder& builder_;
  const OperatorGraph& network_;
  const TrainingPlan& plan_;
  std::vector<TensorId> sample_tensors_;
  std::vector<int> writers_;  // by tensor
  std::vector<std::uint32_t> tensor_stems_;
  std::vector<std::uint32_t> task_stems_;
  std::map<std::uint64_t, std::vector<OperationId>> operations_;  // by samples, and then by operator
  std::uint32_t microbatches_ = 0;
  double model_flops_ = 0;
};

}  // namespace dagcast
