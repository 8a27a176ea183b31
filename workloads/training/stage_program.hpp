#pragma once

#include "workloads/training/task_emitter.hpp"

namespace dagcast {

/// What all the ranks of one stage have in common.
struct StageProgram {
  /// Parameters whose gradients are reduced together.
  struct Bucket {
    Axis copies;
    std::vector<ParameterId> parameters = {};
    std::size_t complete_at = 0;  // the operator after which they are
  };

  StageProgram(GraphBuilder& builder, OperatorGraph graph, const TrainingPlan& plan, std::uint32_t index);
  StageProgram(const StageProgram&) = delete;
  StageProgram& operator=(const StageProgram&) = delete;

  /// Null where the stage has nothing to do on that way, as before the first trained layer.
  const PassRange* pass(std::uint32_t chunk, bool is_backward) const;

  std::uint32_t stage;
  OperatorGraph network;
  TaskEmitter emitter;
  std::map<std::pair<std::uint32_t, bool>, PassRange> passes;
  std::vector<std::size_t> complete_at;  // by parameter: its last operator
  std::vector<Bucket> buckets;           // in the order in which they are complete
};

}  // namespace dagcast
