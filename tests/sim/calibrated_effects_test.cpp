// What a calibration adds to a platform, against arithmetic.

#include <cmath>

#include "sim/hosting/child.hpp"
#include "sim/scenario/noise.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

const char* const kTwoSlowedCores = R"(
devices: {cpu: {kind: cpu, count: 2, cores: 2}}
kernels: {k: {cpu: [{shape: 1, time: 1s, slowdown: 2}, {shape: 3, time: 3s, slowdown: 2}]}})";

double slowed_makespan_s(const std::string& graph, const std::vector<std::string>& overrides = {},
                         const std::string& scheduler = "eager") {
  return run(kTwoSlowedCores, graph, {.scheduler = scheduler, .overrides = overrides}).makespan_s;
}

const char* const kShortAndLong = "tasks: [{kernel: k, shape: 1}, {kernel: k, shape: 3}]";

TEST(Crowding, AKernelIsSlowOnlyWhileItsNeighboursAreBusy) {
  EXPECT_NEAR(slowed_makespan_s(kShortAndLong, {"devices.cpu.count=1"}), 1 + 3, 1e-9);
  // Both run at half speed for 2 s, and the long one has 2 s of work left.
  EXPECT_NEAR(slowed_makespan_s(kShortAndLong), 2 + 2, 0.01);
  // One busy neighbour of two gives three quarters of the speed.
  EXPECT_NEAR(slowed_makespan_s(kShortAndLong, {"devices.cpu.cores=3"}), 4.0 / 3 + 2, 0.01);
  EXPECT_NEAR(slowed_makespan_s("tasks: [{kernel: k, shape: 3}, {kernel: k, shape: 3}]"), 6, 1e-9);
}

TEST(Crowding, AppliesOnTheStarpuEngineToo) {
  if (!Child::has_helper("dagcast-starpu")) GTEST_SKIP() << "the starpu engine is switched off";
  const ScratchFolder scratch;
  const RunResult result = run({.platform = scratch.write("p.yaml", fmt::format("format: 1{}", kTwoSlowedCores)),
                                .workload = scratch.write("g.yaml", fmt::format("format: 1\n{}", kShortAndLong)),
                                .scheduler = "eager",
                                .overrides = {"devices.cpu.cores=3"},
                                .engine = "starpu"});
  EXPECT_NEAR(result.makespan_s, 4.0 / 3 + 2, 0.01);
}

TEST(MeasuredOverheads, EachAddsItsTime) {
  const std::string chain =
      "data: {a: {size: 1B}}\ntasks: [{update: a, time: {cpu: 1s}}, {update: a, time: {cpu: 1s}}]";
  const std::string own = "runtime.scheduler_overheads={lws: 0.25s}";
  EXPECT_NEAR(slowed_makespan_s(chain, {own}, "lws"), 2.5, 1e-9);
  EXPECT_NEAR(slowed_makespan_s(chain, {own}, "eager"), 2, 1e-9);
  EXPECT_NEAR(slowed_makespan_s(chain, {own, "runtime.contention_overheads={lws: 0.5s}"}, "lws"), 2 + 1.5, 1e-9);
  EXPECT_NEAR(slowed_makespan_s(chain, {own, "runtime.contention_overheads={lws: 0.5s}", "devices.cpu.cores=3"}, "lws"),
              2 + 1, 1e-9);
  // The worker that runs the second task was never idle.
  EXPECT_NEAR(slowed_makespan_s(chain, {"runtime.wake_overhead=0.25s"}), 2.25, 1e-9);
}

TEST(MeasuredOverheads, SubmissionTakesAWorkerOnlyIfNoCoreIsSpare) {
  const std::string graph = "tasks: [{time: {cpu: 1s}}, {time: {cpu: 1s}}]";
  const std::vector<std::string> settings{"runtime={submit_overhead: 2s, submission_takes_worker: true}",
                                          "devices.cpu.count=1"};
  EXPECT_NEAR(slowed_makespan_s(graph, settings), 4 + 1, 1e-9);
  EXPECT_NEAR(slowed_makespan_s(graph, {settings[0], settings[1], "devices.cpu.cores=1", "kernels=null"}), 4 + 2, 1e-9);
}

// A core releases two tasks and polls once, while a GPU that the first one woke polls twice: a tie, at any date.
TEST(Races, RoundingDoesNotDecideThem) {
  const std::string machine =
      "devices: {cpu: {kind: cpu}, gpu: {kind: gpu, memory: 1GB, link: {bandwidth: 1GB/s}}}\nruntime: "
      "{release_overhead: 1us, poll_overhead: 1us}";
  for (int tenths = 1; tenths <= 40; ++tenths) {
    const std::string graph = fmt::format(
        "tasks: [{{name: a, time: {{cpu: {}s}}}}, {{after: a, time: {{cpu: 9s, gpu: 1s}}}}, {{after: a, time: {{cpu: "
        "1s, gpu: 9s}}}}]",
        0.137 * tenths);
    EXPECT_NEAR(run(machine, graph).makespan_s, 0.137 * tenths + 1, 1e-4);
  }
}

TEST(MeasuredNoise, DrawsFromTheDeciles) {
  const Platform platform = platform_of(
      "devices: {cpu: {kind: cpu}}\nkernels: {k: {cpu: [{time: 2s, deciles: [1s, 1s, 1s, 1s, 1s, 1s, 1s, 1s, 6s, "
      "6s]}]}}");
  const Cost cost = *cost_on(platform.groups[0], {"k"});
  const Noise noise("measured", 1);
  constexpr int kDraws = 20000;
  double total_s = 0;
  double shortest = 0;
  for (int task = 0; task < kDraws; ++task) {
    total_s += noise.duration_s(cost, task, 0);
    shortest += std::abs(noise.duration_s(cost, task, 0) - 1) < 1e-9 ? 1 : 0;
  }
  EXPECT_NEAR(total_s / kDraws, 2, 0.05);
  EXPECT_NEAR(shortest / kDraws, 0.75, 0.02);
}

}  // namespace
}  // namespace dagcast::test
