// Calibration and real runs, from the command line. Nothing here depends on how fast the machine is.

#include <unistd.h>

#include <future>
#include <thread>

#include "core/io/files.hpp"
#include "native/real_run.hpp"
#include "sim/hosting/child.hpp"
#include "sim/json.hpp"

namespace dagcast::test {
namespace {

class RealCommands : public testing::Test {
 protected:
  std::string calibration(const std::string& workload) const {
    return fmt::format("calibrate --quick --only cpu --workload {} --out {}", workload, out_);
  }
  Outcome run_natively(const std::string& arguments) const {
    return dagcast(fmt::format("run --engine native --json --platform {} {}",
                               scratch_.write("p.yaml", "format: 1\n" + two_cores()), arguments));
  }

  ScratchFolder scratch_;
  std::string out_ = scratch_.path("mine.yaml");
};

TEST_F(RealCommands, AnEditDuringACalibrationSurvivesAndASecondOneIsRefused) {
  const std::string command = calibration("cholesky:tiles=2,tile=64");
  scratch_.write("mine.yaml", "format: 1\n" + two_cores());
  auto first = std::async(std::launch::async, [&] { return dagcast(command); });
  for (int wait = 0; wait < 6000 && !path_exists(out_ + ".cpu-samples"); ++wait)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  scratch_.write("mine.yaml", "format: 1\ndescription: edited\n" + two_cores());
  EXPECT_TRUE(mentions(dagcast(command).err, {"another calibration"}));
  ASSERT_EQ(first.get().status, 0);
  EXPECT_EQ(load_platform(out_).description, "edited");
}

TEST_F(RealCommands, AKilledCalibrationResumesThenValidatesThenTakesASecondWorkload) {
  const std::string cholesky = calibration("cholesky:tiles=8,tile=320");
  const std::string log = out_ + ".cpu-samples";
  {
    const Child first = Child::fork([&] {
      return std::to_string(
          execl("/bin/sh", "sh", "-c", fmt::format("exec {} {}", DAGCAST_PROGRAM, cholesky).c_str(), nullptr));
    });
    for (int wait = 0; wait < 6000 && !(path_exists(log) && mentions(read_file(log), {"done peaks"})); ++wait)
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  ASSERT_FALSE(path_exists(out_));
  const Outcome resumed = dagcast(cholesky);
  ASSERT_EQ(resumed.status, 0) << resumed.err;
  EXPECT_TRUE(mentions(resumed.err, {"Resuming", "left", "power was not measured"}));
  EXPECT_FALSE(mentions(resumed.err, {"memory bandwidth"}));
  EXPECT_FALSE(path_exists(log));
  EXPECT_TRUE(mentions(read_file(out_), {"OpenBLAS", "oneDNN", "StarPU 1.4", "cpu hardware"}));
  const Platform before = load_platform(out_);
  EXPECT_EQ(before.groups[0].bandwidth_by_cores_bytes_per_s.size(), native::this_machine().cores.size());
  EXPECT_GT(before.runtime.submit_overhead_s, 0);
  EXPECT_FALSE(before.groups[0].busy_power_w);

  const Outcome validation = dagcast(fmt::format(
      "validate --json --runs 3 --scheduler dmdas --workload cholesky:tiles=6,tile=320 --platform {}", out_));
  ASSERT_EQ(validation.status, 0) << validation.err;
  const Json result = Json::parse(validation.out);
  std::vector<double> runs_s = result["measured_runs_s"];
  std::ranges::sort(runs_s);
  EXPECT_EQ(result["measured_s"], runs_s.at(1));
  EXPECT_GT(result["predicted_s"], 0);
  EXPECT_EQ(result["cost_share"]["measured"], 1);
  EXPECT_TRUE(result["warnings"].empty()) << result["warnings"];

  // This task's data do not match its kernel's operands.
  const std::string graph = scratch_.write(
      "g.yaml", "format: 1\ndata: {t: {size: 1kB}}\ntasks: [{kernel: dense_forward, shape: 8x8x8, update: t}]");
  ASSERT_EQ(dagcast(calibration(graph)).status, 0);
  const Platform after = load_platform(out_);
  EXPECT_EQ(after.groups[0].kernels.size(), 5);
  EXPECT_EQ(after.groups[0].kernels.at("gemm")[0].deciles_s, before.groups[0].kernels.at("gemm")[0].deciles_s);
  EXPECT_EQ(spell_settings(after.runtime), spell_settings(before.runtime));
}

TEST_F(RealCommands, CalibrationRefusesBeforeItMeasures) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"Chapter one", "cholesky", "plain text"},
      {"format: 1\nsources: {cpu hardware: an abacus}\n" + two_cores(), "cholesky", "an abacus"},
      {"", "random", "nothing real to time"}};
  for (const auto& [text, workload, cause] : cases) {
    scratch_.write("mine.yaml", text);
    const Outcome outcome = dagcast(calibration(workload));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(mentions(outcome.err, {cause}));
    EXPECT_EQ(read_file(out_), text);
    EXPECT_FALSE(path_exists(out_ + ".cpu-samples"));
  }
}

TEST_F(RealCommands, ValidationLeavesOutEveryKindOfAccelerator) {
  scratch_.write("mine.yaml", "format: 1\ndevices: {cpu: {kind: cpu, peak: 1GFLOP/s}, card: {kind: fpga}}");
  const Outcome outcome =
      dagcast("validate --workload cholesky:tiles=2,tile=32 --scheduler eager --runs 1 --platform " + out_);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(mentions(outcome.err, {"leaves out group 'card'"}));
}

TEST_F(RealCommands, ANativeRunHasTheUsualResult) {
  for (const auto& [scheduler, code] : {std::pair{"lws", "starpu"}, {"darts", "dagcast"}}) {
    const Outcome outcome = run_natively(fmt::format("--workload cholesky:tiles=4,tile=32 --scheduler {}", scheduler));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const Json result = Json::parse(outcome.out);
    EXPECT_EQ(result["tasks"], 4 * 5 * 6 / 6);
    EXPECT_EQ(result["scheduler_code"], code);
    EXPECT_LE(result["lower_bound_s"], result["makespan_s"]);
  }
}

TEST_F(RealCommands, WhatCannotReallyRunIsRefusedByName) {
  const std::vector<std::pair<std::string, std::string>> cases{{"--workload mlp:precision=fp16", "no real CPU kernel"},
                                                               {"--workload mlp --set devices.cpu.count=999", "cores"},
                                                               {"--workload mlp --eviction belady", "--eviction"},
                                                               {"--workload cholesky:tiles=100,tile=50000", "free"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = run_natively("--scheduler eager " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_TRUE(mentions(outcome.err, {cause}));
  }
}

}  // namespace
}  // namespace dagcast::test
