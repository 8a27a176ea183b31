// Why a run came out as it did: the bound, the critical path and the workers' waits, against arithmetic.

#include <glpk.h>

#include "core/random.hpp"
#include "sim/results/lower_bound.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

const char* const kSmallGpu = R"(
devices:
  cpu: {kind: cpu, count: 1}
  gpu: {kind: gpu, count: 1, memory: 1GB, link: {bandwidth: 1GB/s}}
)";

double work_bound_s(const std::string& platform, const std::string& graph) {
  return lower_bounds(Scenario(platform_of(platform), graph_of(graph)), Noise("none", 0)).work_s;
}

// The GPU takes both tasks that it is ten times faster at, and a share x of the others: 2 + 4x = 8 (1 - x).
TEST(WorkBound, SplitsWorkByWhatEachDeviceIsBestAt) {
  const std::string graph = "tasks: [&a {time: {gpu: 1s, cpu: 10s}}, *a, &b {time: {gpu: 2s, cpu: 4s}}, *b]";
  EXPECT_NEAR(work_bound_s(kSmallGpu, graph), 4, 1e-9);
}

/// The textbook programme, with a variable for each task on each group. A time of 0 means that it cannot run there.
double solve_directly(const std::vector<int>& counts, const std::vector<std::vector<double>>& times_s) {
  glp_term_out(GLP_OFF);
  glp_prob* problem = glp_create_prob();
  const int groups = static_cast<int>(counts.size());
  glp_add_rows(problem, groups + static_cast<int>(times_s.size()));
  const auto add_column = [&](std::vector<int> rows, std::vector<double> values) {
    const int column = glp_add_cols(problem, 1);
    glp_set_col_bnds(problem, column, GLP_LO, 0, 0);
    glp_set_mat_col(problem, column, static_cast<int>(rows.size()) - 1, rows.data(), values.data());
    return column;
  };
  std::vector<int> rows{0};
  std::vector<double> values{0};
  for (int group = 0; group < groups; ++group) {
    glp_set_row_bnds(problem, group + 1, GLP_UP, 0, 0);
    rows.push_back(group + 1);
    values.push_back(-counts[group]);
  }
  glp_set_obj_coef(problem, add_column(rows, values), 1);
  for (int task = 0; task < std::ssize(times_s); ++task) {
    glp_set_row_bnds(problem, groups + task + 1, GLP_FX, 1, 1);
    for (int group = 0; group < groups; ++group) {
      if (times_s[task][group] > 0) add_column({0, group + 1, groups + task + 1}, {0, times_s[task][group], 1});
    }
  }
  glp_simplex(problem, nullptr);
  glp_exact(problem, nullptr);
  const double length_s = glp_get_obj_val(problem);
  glp_delete_prob(problem);
  return length_s;
}

TEST(WorkBound, EqualsTheWholeProgrammeOnRandomMachines) {
  RandomStream random(1);
  for (int trial = 0; trial < 90; ++trial) {
    // The last ones have up to 60 groups and many equal times, which is hard on the simplex method.
    const bool has_ties = trial >= 60;
    std::vector<int> counts(has_ties ? 2 * (trial - 59) : 2 + trial % 5);
    std::string platform = "devices:\n  absent: {kind: cpu, count: 0}\n";
    for (std::size_t group = 0; group < counts.size(); ++group) {
      counts[group] = 1 + static_cast<int>(8 * random.uniform());
      platform += fmt::format("  g{}x: {{kind: cpu, count: {}}}\n", group, counts[group]);
    }
    std::vector<std::vector<double>> times_s(1 + trial, std::vector<double>(counts.size()));
    std::string graph = "tasks:\n";
    for (std::size_t task = 0; task < times_s.size(); ++task) {
      graph += "- time:\n";
      for (std::size_t group = 0; group < counts.size(); ++group) {
        if (group != task % counts.size() && random.uniform() < 0.2) continue;
        times_s[task][group] =
            has_ties ? std::pow(10, random.below(3)) : std::pow(10, -3 * random.uniform() - trial % 4);
        graph += fmt::format("    g{}x: {}s\n", group, times_s[task][group]);
      }
    }
    EXPECT_NEAR(work_bound_s(platform, graph) / solve_directly(counts, times_s), 1, 1e-6) << "trial " << trial;
  }
}

// "first" queues behind "other" for 2 s, and "last" waits 1 s for its datum. "short" is a dependency that ended
// earlier.
TEST(CriticalPath, FollowsTheDependencyThatEndedLast) {
  const RunResult result = run(kSmallGpu, R"(
data: {a: {size: 1GB, temporary: true}}
tasks:
  - {name: other, time: {cpu: 2s}}
  - {name: short, time: {gpu: 4s}}
  - {name: first, write: a, time: {cpu: 3s}}
  - {name: last, read: a, after: short, time: {gpu: 5s}})");
  EXPECT_NEAR(result.makespan_s, 11, 1e-9);
  EXPECT_EQ(result.critical_path.tasks, 2);
  EXPECT_NEAR(result.critical_path.executing_s, 8, 1e-9);
  EXPECT_NEAR(result.critical_path.queued_s, 2, 1e-9);
  EXPECT_NEAR(result.critical_path.stalled_s, 1, 1e-9);
}

// The GPU loads a, runs, writes a back to make room, loads b, runs, and then has nothing to do for 3 s.
TEST(WorkerTimes, AWriteBackIsAWaitForMemoryAndALoadOneForTransfers) {
  const std::string graph = R"(
data: {a: {size: 1GB}, b: {size: 0.5GB}}
tasks:
  - {name: x, update: a, time: {gpu: 1s}}
  - {name: y, after: x, read: b, time: {gpu: 1s}}
  - {after: y, time: {cpu: 3s}})";
  for (const std::string blocks : {"true", "false"}) {
    const WorkerResult gpu =
        run(kSmallGpu, graph, {.scheduler = "eager", .overrides = {"runtime.write_back_blocks_worker=" + blocks}})
            .workers[0];
    EXPECT_NEAR(gpu.executing_s, 2, 1e-9);
    EXPECT_NEAR(gpu.waiting_for_transfers_s.value_or(-1), 1.5, 1e-9);
    EXPECT_NEAR(gpu.waiting_for_memory_s.value_or(-1), 1, 1e-9);
    EXPECT_NEAR(gpu.starved_s, 3, 1e-9);
  }
}

TEST(WorkerTimes, ACpuWaitsForMemoryUntilATemporaryIsFreed) {
  const RunResult result = run("memory: 1GB\ndevices: {cpu: {kind: cpu, count: 2}}", R"(
data: {a: &t {size: 1GB, temporary: true}, b: *t}
tasks: [{write: a, time: {cpu: 2s}}, {write: b, time: {cpu: 1s}}])");
  EXPECT_NEAR(result.makespan_s, 3, 1e-9);
  EXPECT_NEAR(result.workers[1].waiting_for_memory_s.value_or(-1), 2, 1e-9);
  EXPECT_EQ(result.workers[1].waiting_for_transfers_s, 0);
}

TEST(WorkerTimes, NobodyWaitsForAmpleMemory) {
  for (const char* scheduler : {"eager", "dmdas", "darts"}) {
    for (const WorkerResult& worker : run({"sirocco", "cholesky:tiles=10", scheduler}).workers)
      EXPECT_EQ(worker.waiting_for_memory_s, 0) << scheduler;
  }
}

}  // namespace
}  // namespace dagcast::test
