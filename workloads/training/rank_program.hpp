#pragma once

#include "workloads/training/pipeline_order.hpp"
#include "workloads/training/stage_program.hpp"

namespace dagcast {

/// A rank's share of one step or request.
struct Share {
  std::vector<Microbatch> microbatches;
  std::uint32_t first_serial;
  /// Shares with the same number read the same samples. kNoId for new ones.
  std::uint32_t batch_in_epoch = kNoId;
  bool repeats = false;
  std::int32_t priority = 0;
};

/// The micro-batches that are simulated where the rest repeat: the first, which has no gradients to add to, the
/// second, which the others repeat, and the last, beside which the gradients are reduced.
inline constexpr std::uint32_t kMicrobatchesInFull = 3;

/// The tasks of one rank, step by step.
class RankProgram {
 public:
  RankProgram(GraphBuilder& builder, StageProgram& stage, const TrainingPlan& plan, std::uint32_t rank);

  void add_step(std::uint32_t step, const Share& share, bool is_first);
  /// Returns the reads of the outputs that this rank has.
  std::vector<Access> add_request(const Share& share);

 private:
  Flow begin(const Share& share, std::uint32_t index);
  std::vector<Access> add_turns(const Share& share);
  void add_pass(Flow& flow, const PassRange& pass, const Share& share, const Turn& turn);
  void add_body(Flow& flow, OperatorRange body, bool completes_gradients);
  void keep_order_of_passes(TaskId first, TaskId body_end);
  void add_by_layer(const Share& share);
  void pause_to_clear(LayerId layer, std::uint64_t samples);
  void exchange(std::size_t bucket, Collective::Kind kind);
  void add_updates();

  GraphBuilder& builder_;
  StageProgram& stage_;
  const TrainingPlan& plan_;
  RankCalls calls_;
  ModelReplica replica_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint64_t>, Samples> data_set_;
  std::map<std::pair<std::uint32_t, bool>, Repeat> originals_;  // by pass
  std::uint32_t step_ = 0;
  TaskId end_of_latest_pass_ = kNoId;
  std::vector<TaskId> awaited_;  // by the next step
};

}  // namespace dagcast
