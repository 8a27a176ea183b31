#include <filesystem>

#include "core/io/files.hpp"
#include "importers/starpu/model_export.hpp"
#include "importers/starpu/model_file.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

const char* const kPlatform = R"(
devices:
  cpu: {kind: cpu, count: 8}
  gpu: {kind: gpu, count: 2, memory: 1GB, link: {bandwidth: 1GB/s}}
kernels:
  gemm: {cpu: [{shape: 960x960x960, time: 40ms, stddev: 1ms}], gpu: [{shape: 960x960x960, time: 754us}]}
  relu_forward: {cpu: [{shape: 100, time: 1us}, {shape: 200, time: 2us}]})";

// The footprint and size are those that StarPU itself recorded for this shape on sirocco.
TEST(StarpuExport, ARowHasStarpusOwnFootprint) {
  const ScratchFolder scratch;
  const std::vector<std::string> paths = starpu::export_models(platform_of(kPlatform), scratch.path(), "box");
  ASSERT_EQ(paths, (std::vector{scratch.path("codelets/45/chol_model_gemm.box"),
                                scratch.path("codelets/45/dagcast_relu_forward_fp32.box")}));
  const std::vector<starpu::HistoryRow> rows = starpu::read_model_file(paths[0]);
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[0].footprint, 0x24c84a50);
  EXPECT_EQ(rows[0].bytes, 11059200);
  EXPECT_DOUBLE_EQ(rows[0].stddev_s, 1e-3);
  EXPECT_EQ(rows[2].device, 1);
  EXPECT_DOUBLE_EQ(rows[2].mean_s, 754e-6);
  EXPECT_TRUE(mentions(input_error_of([&] { starpu::export_models(platform_of(kPlatform), scratch.path(), "box"); }),
                       {"--force"}));
}

TEST(StarpuExport, AcceleratorsOfDifferentKindsGetDifferentIds) {
  const ScratchFolder scratch;
  const std::vector<std::string> paths = starpu::export_models(platform_of(R"(
devices: {gpu: {kind: gpu}, fpga: {kind: fpga}}
kernels: {gemm: {gpu: [{shape: 8x8x8, time: 1s}], fpga: [{shape: 8x8x8, time: 2s}]}})"),
                                                               scratch.path(), "box");
  const auto rows = starpu::read_model_file(paths.at(0));
  ASSERT_EQ(rows.size(), 2);
  EXPECT_NE(rows[0].device, rows[1].device);
}

TEST(StarpuExport, StarpusOwnExampleRunsOnThem) {
  const std::string prefix = std::filesystem::path(DAGCAST_PROGRAM).parent_path().parent_path() / "starpu-simgrid";
  if (!path_exists(prefix + "/bin/cholesky_implicit")) GTEST_SKIP() << "StarPU's example is not built";
  const ScratchFolder scratch;
  std::filesystem::copy(prefix + "/share/sampling/bus", scratch.path("bus"));
  starpu::export_models(platform_of(R"(
devices: {cpu: {kind: cpu}}
kernels:
  potrf: {cpu: [{shape: 960, time: 1s}]}
  trsm: {cpu: [{shape: 960x960, time: 10s}]}
  syrk: {cpu: [{shape: 960x960, time: 100s}]}
  gemm: {cpu: [{shape: 960x960x960, time: 1000s}]})"),
                        scratch.path(), "sirocco");
  const std::string command = fmt::format(
      "STARPU_HOME={0} STARPU_PERF_MODEL_DIR={0} STARPU_HOSTNAME=sirocco STARPU_NCPU=1 STARPU_NCUDA=0 STARPU_NOPENCL=0 "
      "{1}/bin/cholesky_implicit -size 2880 -nblocks 3 >{0}out 2>&1",
      scratch.path(), prefix);
  EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  // Three of each kernel but gemm, in milliseconds.
  EXPECT_TRUE(mentions(read_file(scratch.path("out")), {"2880\t1333000"}));
}

}  // namespace
}  // namespace dagcast::test
