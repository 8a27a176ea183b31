#pragma once

#include <functional>

#include "workloads/training/microbatch_pass.hpp"

namespace dagcast {

/// The steps of a training run and their samples: first the warm-up, then the counted steps. A long run gets only its
/// first steps, from which its result is extrapolated.
class TrainingLoop {
 public:
  struct Step {
    std::uint32_t number;  // in the names of tasks: counted steps are numbered from 0, and the warm-up after them
    std::uint64_t batch;
    bool is_first;
  };

  /// Raises InputError if the steps, of about `tasks_per_step` each, would make too large a graph.
  TrainingLoop(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan, MicrobatchPass& pass,
               double tasks_per_step);

  void run(const std::function<void(const Step&)>& add_step);

  /// For each micro-batch in turn. The warm-up reads the first batch, and each epoch reads the same samples.
  Samples take(Microbatch microbatch);

 private:
  GraphBuilder& builder_;
  const TrainingPlan& plan_;
  MicrobatchPass& pass_;
  std::uint32_t warmup_steps_;
  TrainingRun run_;
  std::vector<Samples> samples_;
  std::size_t next_ = 0;
};

}  // namespace dagcast
