#include <cmath>

#include "calibrate/excerpt.hpp"
#include "calibrate/fitting/kernel_models.hpp"
#include "calibrate/fitting/overhead_model.hpp"
#include "calibrate/fitting/robust_statistics.hpp"
#include "calibrate/kernel_census.hpp"
#include "calibrate/kernel_key.hpp"
#include "core/random.hpp"
#include "importers/load.hpp"
#include "platforms/cost_model.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

TEST(TimeSummary, SlowFirstCallsAndASlowBatchDoNotMoveIt) {
  std::vector<double> calls_s(3, 90e-3);
  calls_s.resize(23, 190e-6);
  EXPECT_NEAR(summarise_times({calls_s}).time_s, 190e-6, 1e-12);
  EXPECT_EQ(summarise_times({calls_s}).calls, 20);
  EXPECT_NEAR(summarise_times({{90e-3, 190e-6, 190e-6}}).time_s, 190e-6, 1e-12);
  EXPECT_NEAR(summarise_times({{1, 1}, {1, 1}, {1.4, 1.4}, {1, 1}}).time_s, 1, 1e-12);
}

TEST(TimeSummary, KeepsTheDistribution) {
  RandomStream random(1);
  std::vector<double> calls_s(20000);
  for (double& time_s : calls_s) time_s = 1 + random.uniform();
  const TimeSummary summary = summarise_times({calls_s});
  EXPECT_NEAR(summary.time_s, 1.5, 0.01);
  EXPECT_NEAR(summary.stddev_s, std::sqrt(1.0 / 12), 0.01);
  for (std::size_t tenth = 0; tenth < 10; ++tenth)
    EXPECT_NEAR(summary.deciles_s.at(tenth), 1.05 + 0.1 * static_cast<double>(tenth), 0.01);
}

TEST(NonNegativeFit, RecoversRandomLawsAndNeverGoesNegative) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    RandomStream random(seed);
    const std::vector<double> law{1e-5 * random.uniform(), 1e-11 * random.below(3), 1e-10 * (1 + random.uniform())};
    std::vector<std::vector<double>> features;
    std::vector<double> targets;
    for (int i = 0; i < 8; ++i) {
      const auto& row = features.emplace_back(
          std::vector{1.0, std::pow(10, 4 + 6 * random.uniform()), std::pow(10, 3 + 5 * random.uniform())});
      targets.push_back(law[0] + law[1] * row[1] + law[2] * row[2]);
    }
    const std::vector<double> found = fit_non_negative(features, targets);
    for (std::size_t i = 0; i < law.size(); ++i) EXPECT_NEAR(found[i], law[i], 1e-5 * law[i] + 1e-20) << seed;
  }
  EXPECT_EQ(fit_non_negative({{1, 1}, {1, 2}, {1, 3}}, {3, 2, 1})[1], 0);
}

TEST(KernelModels, AFitOverFlopsAndBytesPredictsAnUnseenLayer) {
  const auto law_s = [](const Operation& call) { return 4e-6 + call.work->flops / 60e9 + call.work->bytes / 8e9; };
  Samples samples;
  for (const char* shape : {"1x4096x4096", "512x512x512", "4096x8x8", "64x10x784", "8x8x8", "2048x1024x64"}) {
    const std::string key = fmt::format("dense_forward fp32 {}", shape);
    samples.series["cpu time_s " + key] = {{law_s(parse_kernel_key(key))}};
  }
  DeviceGroup group{.name = "cpu"};
  EXPECT_EQ(add_kernel_rows(samples, group).added, 6);
  const ModelReport report = fit_kernel(group, "dense_forward", Precision::fp32);
  EXPECT_TRUE(report.has_fit);
  EXPECT_LT(report.other_layer->worst, 1e-6);
  const Operation unseen = parse_kernel_key("dense_forward fp32 3x1000x2000");
  EXPECT_NEAR(cost_on(group, unseen)->time_s / law_s(unseen), 1, 1e-6);

  // An error of its own shows only if the row is truly held out.
  group.kernels["dense_forward"][0].time_s *= 2;
  EXPECT_GE(fit_kernel(group, "dense_forward", Precision::fp32).other_layer->worst, 0.499);
}

TEST(KernelModels, ASlowdownIsScaledUpToAllCoresBusy) {
  Samples samples;
  // Half the time at full speed and half at 50% gives 75%.
  samples.series = {
      {"cpu time_s add fp32 8", {{3}}}, {"cpu crowded_s add fp32 8", {{4}}}, {"cpu busy_share add fp32 8", {{0.5}}}};
  DeviceGroup group{.name = "cpu"};
  add_kernel_rows(samples, group);
  EXPECT_NEAR(group.kernels["add"][0].slowdown, 2, 1e-12);
}

TEST(OverheadModel, RecoversTheCostsBehindTheProbes) {
  Samples samples;
  samples.series["cpu submit_s"] = {{2e-6}};
  for (const Probe& probe : kProbes) {
    for (const std::string& scheduler : kProbedSchedulers) {
      const double gap_s = 1e-6 + (scheduler == "dmdas" ? 3e-6 : 0) + 0.5e-6 * probe.accesses() + 1.5e-6 +
                           (probe.makes_temporaries() ? 2 * 1.5e-6 + 2e-6 : 0);
      samples.series[gap_series(probe, scheduler, false)] = {{gap_s}};
      samples.series[gap_series(probe, scheduler, true)] = {{gap_s + (scheduler == "eager" ? 4e-6 : -1e-6)}};
    }
  }
  RuntimeSettings settings;
  model_overheads(samples, settings);
  EXPECT_NEAR(settings.task_overhead_s, 1e-6, 1e-12);
  EXPECT_NEAR(settings.release_overhead_s, 1.5e-6, 1e-12);
  EXPECT_NEAR(settings.access_overhead_s, 0.5e-6, 1e-12);
  EXPECT_NEAR(settings.scheduler_overheads_s["dmdas"], 3e-6, 1e-12);
  EXPECT_NEAR(settings.contention_overheads_s["eager"], 4e-6, 1e-12);
  EXPECT_EQ(settings.contention_overheads_s["lws"], 0);
}

TEST(Excerpt, HasEveryOperationWithinItsBudget) {
  for (const char* workload :
       {"cholesky:tiles=40,tile=320", "resnet18:batch=64,microbatch=1", "gpt2:recompute=true", "mlp:batch=8"}) {
    const TaskGraph graph = load_workload(workload);
    const TaskGraph excerpt = make_excerpt(graph, {[](const Operation&) { return true; }, 0.2});
    double total_s = 0;
    double two_of_each_s = 0;
    for (TaskId task = 0; task < excerpt.task_count(); ++task)
      total_s += nominal_time_s(excerpt.operations()[excerpt.task(task).operation]);
    for (const Operation& operation : graph.operations()) two_of_each_s += 2 * nominal_time_s(operation);
    EXPECT_EQ(excerpt.operations().size(), graph.operations().size()) << workload;
    EXPECT_LE(total_s, 0.2 + two_of_each_s) << workload;
  }
}

TEST(KernelCensus, NeighboursKeepTheNumberOfMicrobatches) {
  EXPECT_EQ(workload_and_neighbours("mlp:batch=256", load_workload("mlp:batch=256").annotations().network, true),
            (std::vector<std::string>{"mlp:batch=256", "mlp:batch=128,microbatch=32", "mlp:batch=512,microbatch=128"}));
  EXPECT_EQ(workload_and_neighbours("lu:tile=100", {}, false), (std::vector<std::string>{"lu:tile=100", "lu:tile=50"}));
}

}  // namespace
}  // namespace dagcast::test
