#include "platforms/files/platform_file.hpp"

#include <sstream>

#include "importers/load.hpp"
#include "platforms/files/presets.hpp"
#include "platforms/power_settings.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

const char* const kTwoGpus = R"(devices:
  cpu: {kind: cpu, count: 3, peak: 50GFLOP/s}
  gpu:
    kind: gpu
    count: 2
    memory: 16GiB
    link: {bandwidth: 10GB/s, latency: 10us}
)";

std::string error_with(const std::string& override_text) {
  return input_error_of([&] { platform_of(kTwoGpus, {override_text}); });
}

TEST(PlatformFile, ABadValueIsNamedByFileLineAndField) {
  for (const char* value : {"0GB/s", "-1GB/s", ".nan", "NaN", "12"}) {
    std::string text = kTwoGpus;
    text.replace(text.find("10GB/s"), 6, value);
    EXPECT_TRUE(
        mentions(input_error_of([&] { platform_of(text); }), {"p.yaml:8", "devices.gpu.link.bandwidth", value}));
  }
}

TEST(PlatformFile, MisspellingsGetASuggestion) {
  EXPECT_TRUE(mentions(input_error_of([] { platform_of("devices:\n  cpu: {kind: cpu, cuont: 2}"); }),
                       {"p.yaml:3", "did you mean 'count'"}));
  EXPECT_TRUE(mentions(input_error_of([] { platform_of("devcies: {}"); }), {"did you mean 'devices'"}));
  EXPECT_TRUE(mentions(error_with("devices.gpu.memroy=1GB"), {"--set devices.gpu.memroy", "did you mean 'memory'"}));
  EXPECT_TRUE(mentions(error_with("devices.gpus.count=1"), {"did you mean 'gpu'"}));
  EXPECT_TRUE(mentions(error_with("device.gpu.count=1"), {"did you mean 'devices'"}));
  EXPECT_TRUE(mentions(error_with("runtime.pipline_depth=1"), {"did you mean 'pipeline_depth'"}));
  EXPECT_TRUE(mentions(error_with("devices.gpu.lnk=null"), {"did you mean 'link'"}));
  EXPECT_TRUE(mentions(input_error_of([] { load_platform("sirocco", {"buses.host-buss.bandwidth=1GB/s"}); }),
                       {"did you mean 'host-bus'"}));
  EXPECT_TRUE(mentions(input_error_of([] { load_platform("siroco"); }), {"did you mean 'sirocco'"}));
}

TEST(PlatformFile, ContradictionsAreRefused) {
  EXPECT_TRUE(mentions(error_with("devices.gpu.link=null"), {"no link from host to gpu0"}));
  EXPECT_TRUE(mentions(error_with("devices.gpu.memory=null"), {"works in host RAM"}));
  EXPECT_TRUE(mentions(error_with("links=[{from: host, to: gpu2, bandwidth: 1GB/s}]"), {"unknown memory 'gpu2'"}));
  EXPECT_TRUE(mentions(error_with("devices.cpu={kind: cpu, idle_power: 9W, busy_power: 2W}"), {"below idle_power"}));
  EXPECT_TRUE(mentions(error_with("kernels.gemm.gpu=[{shape: 9x9, time: 1s}]"), {"MxNxK"}));
  EXPECT_TRUE(mentions(error_with("devices.gpu.count=500"), {"limit"}));
  EXPECT_TRUE(mentions(input_error_of([] { platform_of("devices: {cpu: {kind: cpu, count: 0}}"); }), {"no workers"}));
}

TEST(PlatformFile, ALowerCountKeepsTheFirstRoutesAndAHigherOneNeedsALink) {
  const Machine whole(load_platform("sirocco"));
  const Machine half(load_platform("sirocco", {"devices.gpu.count=2"}));
  EXPECT_EQ(half.routes().size(), 6);
  EXPECT_EQ(half.routes()[half.direct_route(1, 2)].link.bandwidth_bytes_per_s,
            whole.routes()[whole.direct_route(1, 2)].link.bandwidth_bytes_per_s);
  EXPECT_TRUE(mentions(input_error_of([] { load_platform("sirocco", {"devices.gpu.count=5"}); }),
                       {"gpu4", "devices.gpu.link"}));
  const Machine more(load_platform("sirocco", {"devices.gpu.count=5", "devices.gpu.link.bandwidth=3GB/s"}));
  EXPECT_EQ(more.routes()[more.direct_route(0, 5)].link.bandwidth_bytes_per_s, 3e9);
  EXPECT_GT(more.routes()[more.direct_route(0, 1)].link.bandwidth_bytes_per_s, 10e9);
}

TEST(PlatformFile, AnOverrideWithoutEffectIsNotSilent) {
  EXPECT_TRUE(mentions(input_error_of([] { load_platform("sirocco", {"devices.gpu.link.bandwidth=1GB/s"}); }),
                       {"changes nothing", "link_speedup"}));
}

TEST(Presets, EachNamesItsSourcesMarksItsPowerAndSurvivesWriting) {
  ASSERT_GE(presets().size(), 7);
  for (const Preset& preset : presets()) {
    const Platform platform = load_platform(std::string(preset.name));
    EXPECT_EQ(platform.name, preset.name);
    EXPECT_FALSE(platform.sources.empty());
    for (const DeviceGroup& group : platform.groups) {
      EXPECT_TRUE(group.idle_power_w && group.busy_power_w);
      const bool is_measured_gpu =
          group.kind == DeviceKind::gpu &&
          (preset.name.ends_with("h100") || preset.name == "h200" || preset.name == "a100-pcie-40gb");
      EXPECT_EQ(draws_estimated_power(group), preset.name != "taurus" && !is_measured_gpu) << preset.name;
    }
    std::ostringstream text;
    write_platform(text, platform);
    const RunRequest request{.scheduler = "dmdas", .noise = "measured"};
    const RunResult original = run(Scenario(platform, load_workload("lu:tiles=6")), request);
    const RunResult copy = run(Scenario(parse_platform(text.str(), "copy"), load_workload("lu:tiles=6")), request);
    EXPECT_NEAR(copy.makespan_s / original.makespan_s, 1, 1e-6) << preset.name;
    EXPECT_NEAR(*copy.energy_j / *original.energy_j, 1, 1e-6) << preset.name;
  }
}

}  // namespace
}  // namespace dagcast::test
