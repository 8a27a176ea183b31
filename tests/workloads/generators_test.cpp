#include <map>

#include "core/registry.hpp"
#include "importers/load.hpp"
#include "platforms/files/presets.hpp"
#include "support/fixtures.hpp"
#include "workloads/workload.hpp"

namespace dagcast::test {
namespace {

struct Census {
  std::map<std::string, std::size_t> tasks;
  double flops = 0;
};

// Of the kernels whose name holds `part`.
Census census(const TaskGraph& graph, const std::string& part = "") {
  Census result;
  for (TaskId task = graph.first_counted_task(); task < graph.task_count(); ++task) {
    const Operation& operation = graph.operations()[graph.task(task).operation];
    if (operation.kernel.find(part) == std::string::npos) continue;
    ++result.tasks[operation.kernel];
    result.flops += operation.work->flops;
  }
  return result;
}

double forward_multiply_adds(const std::string& workload) {
  const TaskGraph graph = load_workload(workload);
  return (census(graph, "conv_forward").flops + census(graph, "dense_forward").flops) / 2;
}

RunResult on_one_core(const std::string& workload) {
  return run(Scenario(platform_of("devices: {cpu: {kind: cpu, peak: 1TFLOP/s, memory_bandwidth: 1TB/s}}"),
                      load_workload(workload)),
             {.scheduler = "prio"});
}

TEST(Factorisations, TaskAndOperationCountsMatchTheClosedForms) {
  const TaskGraph cholesky = load_workload("cholesky:tiles=10,tile=100");
  EXPECT_EQ(census(cholesky).tasks,
            (std::map<std::string, std::size_t>{{"potrf", 10}, {"trsm", 45}, {"syrk", 45}, {"gemm", 120}}));
  EXPECT_DOUBLE_EQ(census(cholesky).flops, 1000.0 * 1001 * 2001 / 6);
  EXPECT_EQ(cholesky.data_count(), 55);
  const TaskGraph lu = load_workload("lu:tiles=10,tile=100");
  EXPECT_EQ(lu.task_count(), 10 * 11 * 21 / 6);
  EXPECT_NEAR(census(lu).flops / (2e9 / 3), 1, 1e-3);
}

TEST(Factorisations, CholeskyHasStarpusOrderAndPriorities) {
  const TaskGraph graph = load_workload("cholesky:tiles=4");
  const std::vector<std::pair<std::string, int>> expected{{"potrf(0)", 8},    {"trsm(0,1)", 7}, {"trsm(0,2)", 6},
                                                          {"trsm(0,3)", 5},   {"syrk(0,1)", 6}, {"gemm(0,2,1)", 5},
                                                          {"gemm(0,3,1)", 4}, {"syrk(0,2)", 4}};
  for (TaskId task = 0; task < expected.size(); ++task)
    EXPECT_EQ(std::pair(graph.task_name(task), graph.task(task).priority), expected[task]);
  EXPECT_EQ(graph.task(17).priority, 2 * 4 - 2 * 2 - 3);
  EXPECT_EQ(graph.task(18).priority, 2 * 4 - 2 * 2 - 2 * 3);
}

TEST(Gemm2d, MatchesThePublishedBenchmark) {
  const TaskGraph graph = load_workload("gemm2d:blocks=5");
  EXPECT_EQ(graph.task_count(), 25);
  EXPECT_EQ(graph.datum(0).size_bytes, 14745600);
  EXPECT_EQ(census(graph).flops, 25 * 7.077888e9);
  EXPECT_EQ(graph.data_name(graph.accesses(7)[0].data) + graph.data_name(graph.accesses(7)[1].data), "A(2)B(1)");
}

TEST(RandomGraph, DependsOnItsOwnSeedAlone) {
  EXPECT_EQ(census(load_workload("random:seed=4")).flops, census(load_workload("random:seed=4")).flops);
  EXPECT_NE(census(load_workload("random:seed=4")).flops, census(load_workload("random:seed=5")).flops);
  EXPECT_NEAR(census(load_workload("random:layers=50,width=40,work=1GFLOP")).flops / 2000e9, 1, 0.03);
}

// From torchvision's model table, and the released GPT-2 checkpoints.
TEST(Networks, ParameterCountsMatchThePublishedOnes) {
  EXPECT_EQ(load_workload("resnet50").parameter_count(), 25557032);
  EXPECT_EQ(load_workload("resnet18").parameter_count(), 11689512);
  EXPECT_EQ(load_workload("vgg16").parameter_count(), 138357544);
  EXPECT_EQ(load_workload("gpt2").parameter_count(), 124439808);
  EXPECT_EQ(load_workload("gpt2:layers=24,hidden=1024,heads=16").parameter_count(), 354823168);
  EXPECT_EQ(load_workload("mlp").parameter_count(), 785 * 512 + 513 * 512 + 513 * 10);
  EXPECT_EQ(load_workload("dahl-cnn").parameter_count(), 4 * 28 + (134 * 179 * 4 + 1) * 7);
}

TEST(Networks, MultiplyAddsMatchTorchvisionsTable) {
  EXPECT_NEAR(forward_multiply_adds("resnet50:batch=1"), 4.089e9, 0.001e9);
  EXPECT_NEAR(forward_multiply_adds("resnet18:batch=1"), 1.814e9, 0.001e9);
  EXPECT_NEAR(forward_multiply_adds("vgg16:batch=1"), 15.47e9, 0.01e9);
}

TEST(Networks, DahlsNetworkIsCutAsInItsTrace) {
  auto tasks = census(load_workload("dahl-cnn:batch=60,image=270x360x3")).tasks;
  for (const char* kernel : {"conv_forward", "maxpool_forward", "maxpool_backward", "conv_weights"})
    EXPECT_EQ(tasks[kernel], 240) << kernel;
  for (const char* kernel : {"relu_forward", "relu_backward", "dense_forward", "dense_weights", "dense_backward"})
    EXPECT_EQ(tasks[kernel], 60) << kernel;
  EXPECT_EQ(tasks["bias_forward"], 240 + 60);
  EXPECT_EQ(tasks["conv_backward"], 0);
  EXPECT_EQ(tasks["sgd_update"], 4);
}

TEST(Training, TheBackwardPassIsTwiceTheForwardBarTheFirstLayersInput) {
  const double forward = 2.0 * 100 * (784 * 512 + 512 * 512 + 512 * 10);
  for (const char* microbatch : {"100", "32", "1"}) {
    EXPECT_EQ(census(load_workload(std::string("mlp:batch=100,microbatch=") + microbatch), "dense").flops,
              3 * forward - 2.0 * 100 * 784 * 512);
  }
}

TEST(Training, EpochsReadTheSameSamplesAndKeepTheShortLastBatch) {
  const TaskGraph graph = load_workload("mlp:layers=0,batch=40,samples=100,epochs=3");
  EXPECT_EQ(census(graph).tasks["sgd_update"], 9);
  EXPECT_EQ(census(graph, "dense_forward").flops, 3 * 100 * 2.0 * 784 * 10);
  Bytes stored = 0;
  for (DataId data = 0; data < graph.data_count(); ++data)
    stored += graph.datum(data).temporary ? 0 : graph.datum(data).size_bytes;
  EXPECT_EQ(stored, 4 * (100 * 785 + 7850));
}

TEST(Training, OptimizersAndPrecisionsSetTheStateKept) {
  const auto peak_bytes = [](const std::string& options) {
    return on_one_core("mlp:layers=0,batch=1," + options).memories[0].peak_bytes;
  };
  // The peak is in the weight-gradient task: input, label, output gradient, weights, their gradient, and the state.
  EXPECT_EQ(peak_bytes("optimizer=sgd"), 4 * (784 + 1 + 10 + 2 * 7850));
  EXPECT_EQ(peak_bytes("optimizer=adam"), 4 * (784 + 1 + 10 + 4 * 7850));
  EXPECT_EQ(peak_bytes("optimizer=momentum,precision=fp16"), 2 * (784 + 10 + 2 * 7850) + 4 * (1 + 2 * 7850));
}

TEST(Training, RecomputationTradesAtMostOneForwardPassForMemory) {
  const std::string network = "mlp:layers=50,hidden=64,batch=4096,microbatch=4096,image=8x8";
  const RunResult plain = on_one_core(network);
  const RunResult lean = on_one_core(network + ",recompute=true");
  const Bytes activation_bytes = Bytes{4096} * 64 * 4;
  EXPECT_GE(plain.memories[0].peak_bytes, 50 * activation_bytes);
  EXPECT_LT(lean.memories[0].peak_bytes, plain.memories[0].peak_bytes / 2);
  EXPECT_GT(lean.flops, 1.2 * plain.flops);
  EXPECT_LT(lean.flops, 1.34 * plain.flops);
}

TEST(Workloads, OversizedAndContradictoryRequestsAreRefused) {
  for (const char* workload :
       {"cholesky:tiles=2000000000", "lu:tiles=500", "gemm2d:blocks=99999", "random:layers=1e9,width=1e9",
        "resnet50:steps=1000000,simulated_steps=all", "gpt2:hidden=4e9,heads=1"}) {
    EXPECT_TRUE(mentions(input_error_of([&] { load_workload(workload); }), {"limit"})) << workload;
  }
  for (const char* workload : {"mlp:batch=8,microbatch=9", "mlp:steps=2,samples=9", "mlp:epochs=2", "mlp:image=784",
                               "vgg16:image=8", "resnet18:image=3x224x224"}) {
    EXPECT_THROW(load_workload(workload), InputError) << workload;
  }
}

TEST(Workloads, EveryPresetRunsEveryGeneratorWithoutOptions) {
  for (const Preset& preset : presets()) {
    for (const WorkloadInfo& workload : workloads()) {
      // Four of the networks, at their default batches, rightly do not fit a Raspberry Pi.
      const bool is_too_large = preset.name.starts_with("pi") && (workload.name.starts_with("resnet") ||
                                                                  workload.name == "vgg16" || workload.name == "gpt2");
      // Today's transformers fit few of these machines whole.
      const std::string options = find_named(workload.options, "kv_heads") != nullptr
                                      ? ":layers=1,hidden=256,heads=8,ffn=512,vocabulary=1000,sequence=64,batch=2"
                                      : "";
      const RunResult result = run({std::string(preset.name),
                                    workload.name + options,
                                    "dmdas",
                                    "",
                                    {is_too_large ? "memory=64GiB" : "name=unchanged"}});
      const CostShare& share = result.cost_share;
      EXPECT_GE(result.makespan_s, result.lower_bound_s) << preset.name << " " << workload.name;
      // An all-reduce only moves data, and on a machine of one rank they stay in one memory.
      const bool moves_nothing =
          workload.name == "allreduce" && Machine::whole(load_platform(std::string(preset.name))).seats().size() == 1;
      if (moves_nothing) {
        EXPECT_EQ(result.makespan_s, 0) << preset.name;
        EXPECT_EQ(result.energy_j, 0) << preset.name;
      } else {
        EXPECT_GT(result.energy_j.value_or(0), 0) << preset.name << " " << workload.name;
      }
      EXPECT_NEAR(share.measured + share.interpolated + share.extrapolated + share.estimated,
                  workload.name == "allreduce" ? 0 : 1, 1e-9);
    }
  }
}

}  // namespace
}  // namespace dagcast::test
