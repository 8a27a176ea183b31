#include "importers/task_order.hpp"

#include <queue>

#include "core/graph/graph_builder.hpp"

namespace dagcast {

std::vector<TaskId> submission_order(const std::vector<std::vector<TaskId>>& parents,
                                     const std::function<std::string(TaskId)>& name_of) {
  GraphBuilder builder;
  for (TaskId task = 0; task < parents.size(); ++task) {
    builder.add_task({0, 0, builder.label(name_of(task))}, {});
    for (const TaskId parent : parents[task]) builder.add_dependency(parent, task);
  }
  const TaskGraph graph = std::move(builder).build();
  std::vector<std::uint32_t> awaited = graph.predecessor_counts();
  std::priority_queue<TaskId, std::vector<TaskId>, std::greater<>> ready;
  for (TaskId task = 0; task < parents.size(); ++task) {
    if (awaited[task] == 0) ready.push(task);
  }
  std::vector<TaskId> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const TaskId child : graph.successors(order.back())) {
      if (--awaited[child] == 0) ready.push(child);
    }
  }
  return order;
}

}  // namespace dagcast
