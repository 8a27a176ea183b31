#pragma once

#include <functional>

#include "core/graph/graph_builder.hpp"

namespace dagcast {

struct ExcerptPlan {
  /// Whether an operation is to be timed.
  std::function<bool(const Operation&)> is_wanted;
  /// The nominal time to aim for. Every wanted operation gets one task at least.
  double budget_s;
  /// Independent copies, which keep more cores busy.
  std::size_t copies = 1;
  /// Gives each task data of its own, for a graph whose data do not match its kernels' operands.
  bool isolates_tasks = false;
};

/// A small graph in which kernels meet the caches as they would in `graph`: the first tasks of each operation, in the
/// same proportions and order, on the same data. What a task that is left out would have made starts in host RAM.
TaskGraph make_excerpt(const TaskGraph& graph, const ExcerptPlan& plan);

/// A task on new data that fit its kernel.
void add_isolated_task(GraphBuilder& builder, const Operation& operation);

}  // namespace dagcast
