#include <filesystem>
#include <map>

#include "conformance/trace_checker.hpp"
#include "core/io/files.hpp"
#include "core/registry.hpp"
#include "schedulers/scheduler.hpp"
#include "sim/engines/starpu/scheduler_choice.hpp"
#include "sim/hosting/child.hpp"
#include "sim/json.hpp"
#include "sim/simulate.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

const char* const kPoweredPair = R"(
devices:
  cpu: {kind: cpu, idle_power: 95W, busy_power: 190W}
  gpu: {kind: gpu, memory: 8GB, link: {bandwidth: 1GB/s, latency: 1ms}, idle_power: 0W, busy_power: 0W})";

// StarPU's polling cannot be switched off, and takes a few microseconds per task.
constexpr double kPollingS = 30e-6;

class StarpuEngine : public testing::Test {
 protected:
  void SetUp() override {
    if (!Child::has_helper("dagcast-starpu")) GTEST_SKIP() << "the starpu engine is switched off";
  }

  RunResult run_files(const std::string& platform, const std::string& graph,
                      RunRequest request = {.scheduler = "eager"}) const {
    request.platform = scratch_.write("p.yaml", "format: 1\n" + platform);
    request.workload = scratch_.write("g.yaml", "format: 1\n" + graph);
    return run_on_starpu(request);
  }

  static RunResult run_on_starpu(RunRequest request) {
    request.engine = "starpu";
    return run(request);
  }

  ScratchFolder scratch_;
};

TEST_F(StarpuEngine, TransfersAndEnergyFollowTheClosedForms) {
  const RunResult load = run_files(kPoweredPair, "data: {a: {size: 1GB}}\ntasks: [{read: a, time: {gpu: 0s}}]");
  EXPECT_NEAR(load.makespan_s, 1.001, kPollingS);
  EXPECT_NEAR(load.workers[0].waiting_for_data_s, 1.001, kPollingS);
  EXPECT_EQ(load.transferred_bytes, 1000000000);
  EXPECT_TRUE(mentions(load.warnings.at(0), {"cannot switch", "poll_overhead"}));
  EXPECT_NEAR(*run_files(kPoweredPair, "tasks: [{time: {cpu: 10s}}]").energy_j, 1900, 0.01);
}

TEST_F(StarpuEngine, DegenerateGraphsFinish) {
  for (const char* scheduler : {"eager", "dmdas", "darts"}) {
    EXPECT_EQ(run_files(kPoweredPair, "tasks: []", {.scheduler = scheduler}).makespan_s, 0);
    const RunResult result = run_files(kPoweredPair, R"(
data: {a: {size: 0B}, t: {size: 0B, temporary: true}}
tasks: [{update: a, write: t, time: {gpu: 0s}}, {read: [a, t], time: {cpu: 0s}}])",
                                       {.scheduler = scheduler});
    EXPECT_EQ(result.tasks, 2);
    EXPECT_LT(result.makespan_s, 0.01);
  }
}

TEST_F(StarpuEngine, EvictionsAndPeakMemoryAreSeen) {
  const RunResult result = run_files(kPoweredPair, R"(
data: {a: &d {size: 3GB}, b: *d, c: *d}
tasks: [{name: x, read: a, time: &t {gpu: 1s}}, {name: y, after: x, read: b, time: *t}, {after: y, read: c, time: *t}])");
  EXPECT_EQ(result.evictions, 1);
  EXPECT_EQ(result.memories[1].peak_bytes, 6000000000);
  EXPECT_NEAR(result.makespan_s, 3 * 4.001, 3 * kPollingS);
}

TEST_F(StarpuEngine, MergesTakeTimeEvenIfNothingReadsThem) {
  const RunResult result =
      run_files("devices: {cpu: {kind: cpu, count: 2}}",
                "data: {s: {size: 8B, merge_time: {cpu: 0.1s}}}\ntasks: [&t {reduce: s, time: {cpu: 1s}}, *t]");
  EXPECT_EQ(result.merge_tasks, 2);
  EXPECT_NEAR(result.makespan_s, 1.2, kPollingS);
}

TEST_F(StarpuEngine, AReductionIntoATemporaryEndsWithACopy) {
  for (const char* scheduler : {"eager", "dmda", "dmda:code=dagcast"}) {
    const RunResult result = run_files(
        "devices: {cpu: {kind: cpu, count: 2}}",
        "data: {s: {size: 8B, temporary: true, merge_time: {cpu: 0.1s}}}\ntasks: [&t {reduce: s, time: {cpu: 1s}}, *t]",
        {.scheduler = scheduler});
    EXPECT_EQ(result.merge_tasks, 2);
    EXPECT_NEAR(result.makespan_s, 1.2, kPollingS);
  }
}

// The last task is submitted while StarPU releases the others, a microsecond each.
TEST_F(StarpuEngine, ATaskMayBeSubmittedAsTheOneThatItAwaitsEnds) {
  std::string graph = "tasks:\n- {name: a, time: &t {cpu: 1s}}\n";
  for (int task = 0; task < 60; ++task) graph += "- {after: a, time: *t}\n";
  graph += "- {after: a, submit_at: 1.00003s, time: *t}";
  EXPECT_NEAR(run_files(kPoweredPair, graph).makespan_s, 62, 62 * kPollingS);
}

TEST_F(StarpuEngine, ATaskWithManyDataMayBeAwaitedBeforeItIsSubmitted) {
  std::string graph =
      "tasks: [{after: z, time: &t {cpu: 1s}}, {name: z, time: *t, update: [a, b, c, d, e, f, g, h, i]}]";
  graph += "\ndata: {a: &d {size: 1B}, b: *d, c: *d, d: *d, e: *d, f: *d, g: *d, h: *d, i: *d}";
  EXPECT_NEAR(run_files(kPoweredPair, graph).makespan_s, 2, 2 * kPollingS);
}

TEST_F(StarpuEngine, UnlikeGroupsOfOneKindKeepTheirOwnCosts) {
  const RunResult result = run_files("devices: {slow: {kind: cpu}, fast: {kind: cpu}}",
                                     "tasks: [{time: {slow: 9s, fast: 1s}}, {time: {slow: 2s}}, {after: z, time: "
                                     "{fast: 1s}}, {name: z, time: {slow: 1s}}]",
                                     {.scheduler = "dm"});
  EXPECT_NEAR(result.workers[0].executing_s, 3, 1e-9);
  EXPECT_NEAR(result.makespan_s, 4, kPollingS);
}

TEST_F(StarpuEngine, ATaskMeetsTheSameLuckOnBothEngines) {
  const RunRequest request{.platform = "sirocco",
                           .workload = "cholesky:tiles=5",
                           .scheduler = "dmda",
                           .overrides = {"devices.cpu.count=0", "devices.gpu.count=1"},
                           .noise = "20%",
                           .seed = 5};
  EXPECT_NEAR(run_on_starpu(request).workers[0].executing_s, run(request).workers[0].executing_s, 1e-12);
}

TEST_F(StarpuEngine, EveryOneOfStarpusPoliciesRuns) {
  ASSERT_EQ(starpu::scheduler_names().size(), 38);
  for (const std::string& name : starpu::scheduler_names()) {
    const RunResult result = run_on_starpu({"mirage", "cholesky:tiles=4", name});
    EXPECT_EQ(result.tasks, 20) << name;
    EXPECT_EQ(result.scheduler_code, "starpu");
    EXPECT_GE(result.makespan_s, result.lower_bound_s);
  }
}

// The same independent check of the schedule as on the default engine, from the trace file.
TEST_F(StarpuEngine, OurSchedulersAndStarpusRunRandomGraphsCorrectly) {
  std::vector<std::string> names{"dmdas", "ws", "heteroprio", "modular-heft"};
  for (const std::string& name : names_of(schedulers())) names.push_back(name + ":code=dagcast");
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    conformance::RandomCase facts(seed);
    facts.drop_habits();
    facts.gpu_bytes *= 10;  // StarPU cannot evict private copies
    for (const std::string& name : names) {
      SCOPED_TRACE(fmt::format("case {} under {}", seed, name));
      const RunResult result = run_files(facts.platform_text(), facts.graph_text(),
                                         {.scheduler = name, .trace_path = scratch_.path("t.json")});
      EXPECT_EQ(result.scheduler_code, name.ends_with("dagcast") ? "dagcast" : "starpu");
      Trace trace;
      auto merges = static_cast<TaskId>(facts.tasks.size());
      const Json file = Json::parse(read_file(scratch_.path("t.json")));
      for (const Json& event : file["traceEvents"]) {
        const std::string category = event.value("cat", "");
        if (category != "task" && category != "merge") continue;
        const TaskId task = category == "merge" ? merges++ : std::stoi(event["name"].get<std::string>().substr(1));
        const double start_s = event["ts"].get<double>() * 1e-6;
        trace.executions.push_back(
            {task, 0, event["tid"].get<WorkerId>() - 1, start_s, start_s + event["dur"].get<double>() * 1e-6});
      }
      EXPECT_EQ(conformance::check_schedule(facts, trace, result), "");
    }
  }
}

TEST_F(StarpuEngine, OurDmdasInsideStarpuAgreesWithItsOwn) {
  const double own_s = run_on_starpu({"mirage", "cholesky:tiles=14", "dmdas"}).makespan_s;
  EXPECT_NEAR(run_on_starpu({"mirage", "cholesky:tiles=14", "dmdas:code=dagcast"}).makespan_s / own_s, 1, 0.05);
  const RunResult darts = run_on_starpu({"mirage", "gemm2d:blocks=6", "darts"});
  EXPECT_EQ(darts.scheduler_code + " " + darts.eviction, "dagcast starpu");
}

TEST_F(StarpuEngine, WeightsReachStarpusOwnPolicy) {
  const auto gpu_tasks = [&](const char* scheduler) {
    return run_files(kPoweredPair, "data: {a: {size: 2GB}}\ntasks: [{read: a, time: {cpu: 4s, gpu: 1s}}]",
                     {.scheduler = scheduler})
        .workers[0]
        .tasks;
  };
  EXPECT_EQ(gpu_tasks("dmda"), 0);
  EXPECT_EQ(gpu_tasks("dmda:beta=0.4"), 1);
  EXPECT_EQ(gpu_tasks("dmda:gamma=100000"), 1);
}

TEST_F(StarpuEngine, WhatStarpuCannotExpressIsRefusedByName) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--scheduler darts --eviction luf", "--eviction luf"},
      {"--scheduler eager --set runtime.eviction=belady", "runtime.eviction"},
      {"--scheduler eager --set devices.gpu.count=64", "too many GPUs"},
      {"--scheduler eager --set devices.cpu.count=999", "too many CPU"},
      {"--scheduler eager --set runtime.pipeline_depth=5", "pipeline_depth"},
      {"--scheduler eager --set runtime.launch_overhead=3us", "launch_overhead"},
      {"--scheduler eager --set runtime.prefetch_evicts=false", "prefetch_evicts"},
      {"--scheduler eager --set devices.odd.kind=gpu", "devices.odd.memory"},
      {"--scheduler eager --set devices.gpu.count=2 --set devices.gpu.peer_link=null --set 'links={from: gpu0, to: "
       "gpu1, bandwidth: 1GB/s}'",
       "peer link"},
      {"--scheduler eager:prefetch=10", "code=dagcast"},
      {"--scheduler darts:code=starpu", "StarPU scheduler 'darts'"},
      {"--scheduler heteroprioo", "did you mean 'heteroprio'"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = dagcast("run --engine starpu --platform h100 --workload mlp " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_TRUE(mentions(outcome.err, {cause}));
  }
  EXPECT_TRUE(
      mentions(dagcast("run --platform h100 --workload mlp --scheduler modular-heft").err, {"--engine starpu"}));
}

// The memory holds every task's data, but not one of StarPU's slabs.
TEST_F(StarpuEngine, ADeadlockExitsWith3AndACause) {
  const Outcome outcome = dagcast(
      "run --engine starpu --platform sirocco --workload cholesky:tiles=3 --scheduler dmdas "
      "--set devices.cpu.count=0 --set devices.gpu.memory=20MiB");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_TRUE(mentions(outcome.err, {"StarPU is stuck", "'potrf(0)'", "32 MiB"}));
}

TEST_F(StarpuEngine, RunsRepeatIgnoreTheUsersVariablesAndLeaveNothing) {
  const RunRequest request{.platform = "mirage",
                           .workload = "lu:tiles=5",
                           .scheduler = "heteroprio",
                           .engine = "starpu",
                           .noise = "measured"};
  const std::string first = to_json(simulate(request));
  for (const char* name : {"STARPU_HOME", "STARPU_PERF_MODEL_DIR", "TMPDIR", "HOME"})
    setenv(name, scratch_.path().c_str(), 1);
  setenv("STARPU_SCHED", "random", 1);
  setenv("STARPU_NCUDA", "1", 1);
  setenv("STARPU_PREFETCH", "0", 1);
  EXPECT_EQ(to_json(simulate(request)), first);
  EXPECT_TRUE(std::filesystem::is_empty(scratch_.path()));
}

// Means of StarPU's own cholesky_implicit example.
TEST_F(StarpuEngine, ReproducesStarpusOwnExample) {
  EXPECT_NEAR(run_on_starpu({"sirocco", "cholesky:tiles=24", "dmdas"}).makespan_s / 0.6794, 1, 0.03);
  EXPECT_NEAR(run_on_starpu({"mirage", "cholesky:tiles=16", "dmda"}).makespan_s / 0.8523, 1, 0.03);
}

}  // namespace
}  // namespace dagcast::test
