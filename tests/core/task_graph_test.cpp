#include <set>

#include "conformance/random_case.hpp"
#include "core/graph/graph_builder.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

std::vector<std::set<TaskId>> descendants(const TaskGraph& graph) {
  std::vector<std::set<TaskId>> result(graph.vertex_count());
  for (const VertexId vertex : graph.reverse_topological_order()) {
    for (const VertexId next : graph.successors(vertex)) {
      result[vertex].insert(result[next].begin(), result[next].end());
      if (graph.is_task(next)) result[vertex].insert(next);
    }
  }
  result.resize(graph.task_count());
  return result;
}

TEST(TaskGraph, WritersKeepSubmissionOrderAndAnUnwrittenDatumOrdersNothing) {
  const TaskGraph graph = graph_of(R"(
data: {f: {size: 1B}, g: {size: 1B}}
tasks:
  - {name: A, write: [f], time: {cpu: 1s}}
  - {name: B, write: [f], time: {cpu: 1s}}
  - {name: C, read: [f], write: [f], time: {cpu: 1s}}
  - {name: D, read: [g], time: {cpu: 1s}})");
  EXPECT_EQ(descendants(graph), (std::vector<std::set<TaskId>>{{1, 2}, {2}, {}, {}}));
  ASSERT_EQ(graph.accesses(2).size(), 1);
  EXPECT_EQ(graph.accesses(2)[0].mode, AccessMode::update);
}

// The order must be exactly the closure of the conflicts between pairs: no dependency missing, and none added.
TEST(TaskGraph, RandomGraphsHaveExactlyTheOrderOfTheirConflicts) {
  for (std::uint64_t seed = 1; seed <= 15; ++seed) {
    conformance::RandomCase facts(seed);
    for (auto& task : facts.tasks) task.wont_use.clear();
    std::vector<std::set<TaskId>> expected(facts.tasks.size());
    for (auto first = static_cast<TaskId>(facts.tasks.size()); first-- > 0;) {
      for (TaskId second = first + 1; second < facts.tasks.size(); ++second) {
        bool conflicts = !facts.tasks[second].after.empty() && facts.tasks[second].after[0] == first;
        for (const Access one : facts.tasks[first].accesses) {
          for (const Access other : facts.tasks[second].accesses) {
            conflicts |= one.data == other.data &&
                         (one.mode != other.mode || one.mode == AccessMode::write || one.mode == AccessMode::update);
          }
        }
        if (!conflicts) continue;
        expected[first].insert(second);
        expected[first].insert(expected[second].begin(), expected[second].end());
      }
    }
    EXPECT_EQ(descendants(graph_of(facts.graph_text())), expected) << seed;
  }
}

TEST(TaskGraph, ManyReadersBeforeManyAccumulatorsTakeLinearSpace) {
  GraphBuilder builder;
  const DataId data = builder.add_datum({8, builder.label("x")});
  const Task task{builder.kernel("add", {2}, Precision::fp32)};
  for (const AccessMode mode : {AccessMode::read, AccessMode::accumulate}) {
    for (int i = 0; i < 1000; ++i) builder.add_task(task, {{data, mode}});
  }
  const TaskGraph graph = std::move(builder).build();
  std::size_t edges = 0;
  for (VertexId vertex = 0; vertex < graph.vertex_count(); ++vertex) edges += graph.successors(vertex).size();
  EXPECT_EQ(edges, 2000);
}

TEST(TaskGraph, CriticalPathPrioritiesRankTheLongestWayToTheEnd) {
  GraphBuilder builder;
  for (const std::uint64_t flops : {300, 400, 600, 100})
    builder.add_task({builder.kernel("synthetic", {flops, 1}, Precision::fp32)}, {});
  builder.add_dependency(0, 1);
  builder.use_priorities(GraphBuilder::Priorities::critical_path);
  const TaskGraph graph = std::move(builder).build();
  // Ways to the end: 700, 400, 600 and 100.
  const std::vector<int> expected{3, 1, 2, 0};
  for (TaskId task = 0; task < 4; ++task) EXPECT_EQ(graph.task(task).priority, expected[task]);
}

}  // namespace
}  // namespace dagcast::test
