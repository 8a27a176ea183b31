// From raw samples to a platform file, as a user does at home.

#include <filesystem>

#include "calibrate/portable/sample_log.hpp"
#include "core/io/files.hpp"
#include "core/random.hpp"
#include "core/text.hpp"
#include "importers/load.hpp"
#include "sim/hosting/child.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

const std::string kNode = R"(dagcast samples 1
note gpu hardware = 2 x Test GPU
note gpu libraries = CUDA 12040
note gpu date = 2026-01-31
gpu count = 2
gpu memory_bytes = 10485760000
gpu bytes_per_s = 8e11
gpu flops_per_s fp32 = 1e13
gpu kernel_latency_s = 2e-6
gpu launch_s = 0
gpu issue_transfer_s = 0
gpu allocate_s = 0
gpu free_s = 0
gpu pin_mib_s = 0
gpu link_bytes_per_s host gpu0 = 1e10 1e10 1e9
gpu link_bytes_per_s host gpu1 = 1e10
gpu link_bytes_per_s gpu0 host = 1e10
gpu link_bytes_per_s gpu1 host = 1e10
gpu link_latency_s host gpu0 = 1e-5
gpu link_latency_s host gpu1 = 1e-5
gpu link_latency_s gpu0 host = 1e-5
gpu link_latency_s gpu1 host = 1e-5
gpu all_links_bytes_per_s = 1.2e10
done machine
)";

const std::string kGemm = "gpu time_s gemm fp32 960x960x960 = 0.09 0.09 0.09 " + [] {
  std::string steady;
  for (int call = 0; call < 20; ++call) steady += " 190e-6";
  return steady + "\ndone gemm\n";
}();

const std::string kCpu = R"(dagcast samples 1
note cpu hardware = Test CPU
cpu count = 2
cpu memory_bytes = 1e10
cpu flops_per_s fp32 = 1e11
)";
const std::string kCpuMemory = "cpu bytes_per_s 1 = 2e10\ncpu bytes_per_s 2 = 3e10\n";
const std::string kCpuCache = "cpu cache_bytes = 1e7\ncpu cache_bytes_per_s = 6e10\n";

class RawSamples : public testing::Test {
 protected:
  Outcome fit(const std::string& text) const {
    return dagcast(fmt::format("calibrate --samples {} --out {}", scratch_.write("node.samples", text), out_));
  }

  ScratchFolder scratch_;
  std::string out_ = scratch_.path("node.yaml");
};

TEST_F(RawSamples, BecomeAPlatformWhoseLikeGpusShareTheWork) {
  const Outcome outcome = fit(kNode + kGemm);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(mentions(outcome.err, {"outliers", "gemm fp32 960x960x960", "power was not measured"}));
  EXPECT_TRUE(mentions(read_file(out_), {"2 x Test GPU", "2026-01-31", "CUDA 12040"}));
  const Platform platform = load_platform(out_);
  EXPECT_EQ(platform.groups[0].memory_bytes, Bytes{9000} << 20);
  EXPECT_EQ(platform.links.at(0).link.bandwidth_bytes_per_s, 1e10);
  EXPECT_EQ(platform.buses.at(0).bandwidth_bytes_per_s, 1.2e10);

  std::string graph = "tasks:\n";
  for (int task = 0; task < 10; ++task) graph += "  - {kernel: gemm, shape: 960x960x960}\n";
  const RunResult result = run(Scenario(platform, graph_of(graph)), {.scheduler = "dmda"});
  EXPECT_NEAR(result.makespan_s, 5 * 190e-6, 1e-9);
  EXPECT_FALSE(result.energy_j);
}

TEST_F(RawSamples, PowerIsWrittenAndACounterGapIsFlagged) {
  const Outcome outcome = fit(kNode + kGemm +
                              "gpu idle_w = 40 40\ngpu power_w gemm fp32 960x960x960 = 229 231\ngpu counter_ratio gemm "
                              "fp32 960x960x960 = 1.08\ndone power\n");
  EXPECT_TRUE(mentions(outcome.err, {"energy counter", "+8%"}));
  const DeviceGroup gpus = load_platform(out_).groups[0];
  EXPECT_EQ(gpus.idle_power_w, 40);
  EXPECT_EQ(gpus.kernels.at("gemm")[0].power_w, 230);
}

// On a busy machine, the rates may come out in any order.
TEST_F(RawSamples, NoRatesOfTheCpuMakeAPlatformThatContradictsItself) {
  RandomStream random(1);
  for (int trial = 0; trial < 20; ++trial) {
    const auto any_rate = [&] { return 1e9 + 50e9 * random.uniform(); };
    const double memory_bytes_per_s = any_rate();
    const double cache_bytes_per_s = any_rate();
    std::filesystem::remove(out_);
    const Outcome outcome = fit(
        kCpu + fmt::format("cpu sockets = {}\ncpu bytes_per_s 1 = {}\ncpu bytes_per_s 2 = {}\ncpu cache_bytes = 1e7\n"
                           "cpu cache_bytes_per_s = {}\ndone machine\n",
                           1 + trial % 2, memory_bytes_per_s, any_rate(), cache_bytes_per_s));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(static_cast<bool>(mentions(outcome.err, {"from its cache"})), cache_bytes_per_s < memory_bytes_per_s);
    const Platform platform = load_platform(out_);
    EXPECT_EQ(platform.warnings, std::vector<std::string>{});
    EXPECT_NEAR(*platform.groups[0].cache_bytes_per_s / std::max(cache_bytes_per_s, memory_bytes_per_s), 1, 1e-6);
  }
}

class OwnCpuFile : public RawSamples {
 protected:
  Platform add(const std::string& fields, const std::string& samples) {
    scratch_.write("node.yaml", "format: 1\ndevices: {cpu: {kind: cpu, count: 2, peak: 7GFLOP/s, " + fields +
                                    "}}\nbase_power: 0.075kW\n");
    outcome_ = fit(kCpu + "cpu sockets = 1\n" + samples + "done machine\n");
    EXPECT_EQ(outcome_.status, 0) << outcome_.err;
    return load_platform(out_);
  }

  Outcome outcome_;
};

TEST_F(OwnCpuFile, EachSettingThatAMeasurementReplacesIsNamedAndKept) {
  using Values = std::map<std::string, std::string>;
  for (Values settings :
       {Values{{"memory_bandwidth", "0.1TB/s"}, {"worker_bandwidth", "9GB/s"}, {"shares_bandwidth", "false"}},
        Values{{"sockets", "2"}, {"cache", "8MB"}, {"cache_bandwidth", "200GB/s"}, {"compute_efficiency", "70%"}}}) {
    std::vector<std::string> fields;
    for (const auto& [key, value] : settings) fields.push_back(fmt::format("{}: {}", key, value));
    const Platform platform = add(join(fields), kCpuMemory + kCpuCache);
    EXPECT_EQ(platform.groups[0].bandwidth_by_cores_bytes_per_s, (std::vector{2e10, 3e10}));
    EXPECT_EQ(platform.base_power_w, 75);

    settings["peak"] = "7GFLOP/s";
    Values kept;
    for (const auto& [figure, text] : platform.sources) {
      if (figure.starts_with("earlier ")) kept[figure.substr(figure.rfind('.') + 1)] = text;
    }
    EXPECT_EQ(kept, settings);
    for (const auto& setting : settings) EXPECT_TRUE(mentions(outcome_.err, {"devices.cpu." + setting.first}));
  }
}

TEST_F(OwnCpuFile, ItMayBeInLatin1WithAnyEndsOfLines) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    scratch_.write(
        "node.yaml",
        fmt::format("# ours{0}format: 1{0}description: caf\xE9{0}devices: {{cpu: {{kind: cpu, peak: 7GFLOP/s}}}}{0}",
                    end));
    EXPECT_EQ(fit(kCpu + "cpu sockets = 1\ndone machine\n").status, 0);
    EXPECT_TRUE(mentions(read_file(out_), {"# ours\n", "caf\xE9", "7GFLOP/s"}));
  }
}

// YAML has no pairs of surrogates, which Python's json.dump writes.
TEST_F(OwnCpuFile, ItMayBeJsonThatIsNotYaml) {
  out_ = scratch_.write("node.json", R"({"format": 1, "description": "\ud83d\ude00",
                                        "devices": {"cpu": {"kind": "cpu", "peak": "7GFLOP/s"}}})");
  EXPECT_EQ(fit(kCpu + "cpu sockets = 1\ndone machine\n").status, 0);
  EXPECT_EQ(load_platform(out_).description, "\U0001F600");
  EXPECT_TRUE(mentions(read_file(out_), {"earlier devices.cpu.peak", "7GFLOP/s"}));
}

TEST_F(OwnCpuFile, ASecondReplacementKeepsTheFirstValueToo) {
  add("worker_bandwidth: 9GB/s", kCpuMemory);
  const std::string once = read_file(out_);
  EXPECT_FALSE(mentions(fit(kCpu + kCpuMemory + "done machine\n").err, {"replace"}));
  EXPECT_EQ(read_file(out_), once);
  fit(kCpu + "cpu flops_per_s fp32 = 2e11 2e11\ndone machine\n");
  EXPECT_TRUE(mentions(read_file(out_), {"7GFLOP/s, then 100GFLOP/s"}));
}

TEST_F(OwnCpuFile, SamplesOfTheCacheOrOfTheMemoryAloneLeaveItConsistent) {
  const DeviceGroup cores = add("memory_bandwidth: 50GB/s, shares_bandwidth: true", kCpuCache).groups[0];
  EXPECT_TRUE(cores.shares_bandwidth);
  EXPECT_EQ(cores.memory_bandwidth_bytes_per_s, 5e10);
  const Platform platform =
      add("memory_bandwidth: 5GB/s, shares_bandwidth: true, bus_loss_per_core: 5%, cache: 8MB, cache_bandwidth: 9GB/s",
          kCpuMemory);
  EXPECT_EQ(platform.groups[0].cache_bytes_per_s, 2e10);
  EXPECT_EQ(platform.warnings, std::vector<std::string>{});
}

TEST_F(RawSamples, MoreOfThemAddToTheFileAndLoseNothing) {
  ASSERT_EQ(fit(kNode + kGemm).status, 0);
  scratch_.write("node.yaml", "# our rack\nbase_power: 75W  # from the wattmeter\n" + read_file(out_) +
                                  "  own:\n    gpu: [{shape: 3, time: 7ms}]\n");
  ASSERT_EQ(fit(kNode + "gpu time_s add fp32 64 = 3e-6\ngpu time_s gemm fp32 960x960x960 = 1\ndone add\n").status, 0);
  EXPECT_TRUE(mentions(read_file(out_), {"# our rack", "# from the wattmeter"}));
  const Platform platform = load_platform(out_);
  EXPECT_EQ(platform.base_power_w, 75);
  EXPECT_EQ(platform.links.size(), 4);
  EXPECT_EQ(platform.groups[0].kernels.size(), 3);
  EXPECT_NEAR(platform.groups[0].kernels.at("gemm")[0].time_s, 190e-6, 1e-12);
}

TEST_F(RawSamples, SavedOnWindowsOrCutOffGiveTheSameFile) {
  ASSERT_EQ(fit(kNode + kGemm).status, 0);
  const std::string clean = read_file(out_);
  std::string saved = "\xEF\xBB\xBF";
  for (const char letter : kNode + kGemm) saved += letter == '\n' ? "\r\n" : std::string(1, letter);
  for (const std::string& text : {saved, kNode + kGemm + "gpu time_s add fp32 64 = 3"}) {
    std::filesystem::remove(out_);
    EXPECT_EQ(fit(text).status, 0);
    EXPECT_EQ(read_file(out_), clean);
  }
}

TEST_F(RawSamples, BadOnesAreNamedAndLeaveTheFileAlone) {
  ASSERT_EQ(fit(kNode + kGemm).status, 0);
  const std::string before = read_file(out_);
  std::string other_hardware = kNode;
  other_hardware.replace(other_hardware.find("Test"), 4, "Next");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"format: 1\n", "not a file of samples"},
      {kNode + "gpu launch_s = fast\ndone\n" + kGemm, "node.samples:25"},
      {kNode + "gpu time_s gemm fp32 9x9 = 1\n" + kGemm, "MxNxK"},
      {other_hardware + kGemm, "write another file"}};
  for (const auto& [text, cause] : cases) {
    const Outcome outcome = fit(text);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(mentions(outcome.err, {cause}));
    EXPECT_EQ(read_file(out_), before);
  }
}

TEST(SampleLog, CutAtAnyByteItKeepsExactlyTheWholeJobs) {
  const ScratchFolder scratch;
  const std::string first = "dagcast samples 1\nnote cpu hardware = A\ndone one\n";
  const std::string whole = first + "x = 1 2\ndone two\n";
  for (std::size_t length = first.size(); length <= whole.size(); ++length) {
    SampleLog log(scratch.write("log", whole.substr(0, length)));
    EXPECT_TRUE(log.has_done("one"));
    EXPECT_EQ(log.has_done("two"), length == whole.size());
    if (!log.has_done("two")) log.append("two", sample_line("x", {1, 2}));
    EXPECT_EQ(read_file(scratch.path("log")), whole);
    EXPECT_THROW(log.require_same("cpu hardware", "B"), std::runtime_error);
  }
  EXPECT_THROW(SampleLog(scratch.write("thesis", "Chapter one\n")), std::runtime_error);
  EXPECT_EQ(read_file(scratch.path("thesis")), "Chapter one\n");
}

// With no GPU in sight it stops with status 4, after it has read the list.
TEST(GpuProgram, KnowsEveryKernelOfTheGenerators) {
  if (!Child::has_helper("dagcast-measure-gpu")) GTEST_SKIP() << "there is no CUDA toolkit";
  const ScratchFolder scratch;
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  std::string list;
  for (const char* workload : {"cholesky", "lu", "gemm2d", "mlp:optimizer=momentum", "dahl-cnn", "vgg16",
                               "resnet50:precision=bf16", "gpt2:optimizer=adam"}) {
    list += dagcast(fmt::format("calibrate --list --workload {}", workload)).out;
  }
  EXPECT_TRUE(mentions(list, {"gemm fp32 960x960x960 power\n",
                              "conv_forward bf16 32x3x224x224x64x7x7x112x112x1 stride=2x2 padding=3x3"}));
  const auto status_for = [&](const std::string& text) {
    return Child::run_program("dagcast-measure-gpu", {scratch.write("list", text), scratch.path("out")});
  };
  EXPECT_EQ(status_for(list), 4);
  EXPECT_EQ(status_for(list + "gemm fp32 9x9\n"), 2);
  EXPECT_FALSE(path_exists(scratch.path("out")));
}

}  // namespace
}  // namespace dagcast::test
