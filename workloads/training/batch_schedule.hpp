#pragma once

#include <deque>
#include <utility>

#include "workloads/training/rank_program.hpp"

namespace dagcast {

/// Shares out each batch among the ranks. Training on one device or on many, and inference, all take their tasks from
/// here.
class BatchSchedule {
 public:
  BatchSchedule(GraphBuilder& builder, std::vector<OperatorGraph> stages, const TrainingPlan& plan);

  /// From now on the first rank of each stage stands for the others, which is right while they have equal shares.
  void set_folded(bool is_folded) { like_ranks_ = is_folded ? plan_.mesh.ranks_per_stage() : 1; }
  /// About how many tasks a step has. It needs no rank yet, so that an oversized graph is refused quickly.
  double tasks_per_step() const { return count_tasks(repeats()); }
  double parameter_count() const;
  void add_ranks();
  /// Of all the ranks' tasks so far, without recomputation.
  double model_flops() const;

  /// The replicas share out the batch. A short one is padded, so that each has a sample.
  void add_step(std::uint32_t step, std::uint64_t batch, std::uint32_t batch_in_epoch, bool is_first, bool is_warmup);

  /// The forward passes of one batch on one replica. Returns the reads of their outputs.
  std::vector<Access> add_request(std::uint32_t request, std::uint32_t replica);

 private:
  double microbatches_per_rank() const;
  double count_tasks(bool with_repeats) const;
  bool repeats() const;
  Share cut(std::uint32_t step, std::uint32_t first_index, std::uint64_t samples) const;
  std::uint32_t take_serials(const Share& share) {
    return std::exchange(serials_, serials_ + share.microbatches.size());
  }

  GraphBuilder& builder_;
  const TrainingPlan& plan_;
  std::deque<StageProgram> stages_;
  std::map<std::uint32_t, RankProgram> ranks_;
  std::uint32_t like_ranks_ = 1;
  std::uint32_t serials_ = 0;
};

}  // namespace dagcast
