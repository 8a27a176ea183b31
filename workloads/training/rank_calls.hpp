#pragma once

#include "core/graph/graph_builder.hpp"
#include "workloads/training/training_plan.hpp"

namespace dagcast {

/// Adds one rank's collectives to a graph.
class RankCalls {
 public:
  RankCalls(GraphBuilder& builder, const TrainingPlan& plan, std::uint32_t rank)
      : builder_(builder), plan_(plan), rank_(rank) {}

  std::uint32_t rank() const { return rank_; }

  TaskId add(Exchange exchange, Bytes bytes, const Label& label, std::span<const Access> accesses,
             std::int32_t priority = 0);
  /// An all-reduce with the ranks at the same place in these stages.
  TaskId add_across(const std::vector<std::uint32_t>& stages, Bytes bytes, const Label& label,
                    std::span<const Access> accesses);

 private:
  std::uint32_t group_of(Exchange exchange);

  GraphBuilder& builder_;
  const TrainingPlan& plan_;
  std::uint32_t rank_;
  std::map<Axis, std::uint32_t> groups_;
};

}  // namespace dagcast
