#include <cmath>

#include "calibrate/portable/nvml.hpp"
#include "calibrate/rapl.hpp"
#include "core/random.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

constexpr double kIdleW = 60;
constexpr double kHighW = 350;
constexpr double kLowW = 150;
constexpr double kMeanW = 0.3 * kHighW + 0.7 * kLowW;

/// A board in steps of 1 ms. Each iteration draws more in its first three tenths.
class SimulatedRig final : public PowerRig {
 public:
  SimulatedRig(SensorTraits sensor, int iteration_ms, int start_ms, double counter_gain = 1)
      : period_ms_(std::lround(sensor.period_s * 1e3)),
        window_ms_(std::lround(sensor.window_s * 1e3)),
        iteration_ms_(iteration_ms),
        counter_gain_(counter_gain) {
    draw(kIdleW, 2000 + start_ms);
  }

  double now_s() override { return static_cast<double>(energy_j_.size() - 1) / 1e3; }
  void rest(double duration_s) override { draw(kIdleW, std::lround(duration_s * 1e3)); }
  void iterate() override {
    draw(kHighW, iteration_ms_ * 3 / 10);
    draw(kLowW, iteration_ms_ * 7 / 10);
  }

  std::vector<PowerReading> read_during(const std::function<void()>& activity) override {
    std::size_t date_ms = energy_j_.size();
    activity();
    std::vector<PowerReading> readings;
    for (; date_ms < energy_j_.size(); date_ms += 5) {
      const std::size_t update_ms = date_ms / period_ms_ * period_ms_;
      const double power_w =
          (energy_j_[update_ms] - energy_j_[update_ms - window_ms_]) * 1e3 / static_cast<double>(window_ms_);
      readings.push_back({static_cast<double>(date_ms) / 1e3, power_w, counter_gain_ * energy_j_[update_ms]});
    }
    return readings;
  }

 private:
  void draw(double power_w, long duration_ms) {
    for (long step = 0; step < duration_ms; ++step) energy_j_.push_back(energy_j_.back() + power_w / 1e3);
  }

  std::size_t period_ms_;
  std::size_t window_ms_;
  int iteration_ms_;
  double counter_gain_;
  std::vector<double> energy_j_{0};
};

double mean_of(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += value;
  return sum / static_cast<double>(values.size());
}

// The mean errors of the protocol, and of the plain mean of all readings over five seconds of work.
std::pair<double, double> errors_on(SensorTraits sensor, int iteration_ms) {
  std::vector<double> protocol;
  std::vector<double> naive;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    SimulatedRig rig(sensor, iteration_ms, static_cast<int>(RandomStream(seed).below(100)));
    std::vector<double> readings_w;
    for (const PowerReading& reading : rig.read_during([&] {
           for (int done = 0; done * iteration_ms < 5000; ++done) rig.iterate();
         }))
      readings_w.push_back(reading.power_w);
    naive.push_back(std::abs(mean_of(readings_w) / kMeanW - 1));
    protocol.push_back(std::abs(mean_of(measure_power(rig, sensor, seed).trials_w) / kMeanW - 1));
  }
  return {mean_of(protocol), mean_of(naive)};
}

TEST(PowerProtocol, BeatsNaiveSamplingWhenTheSensorSeesAQuarterOfTheTime) {
  for (const int iteration_ms : {50, 100, 200}) {
    const auto [protocol, naive] = errors_on({.period_s = 0.1, .window_s = 0.025}, iteration_ms);
    EXPECT_LT(protocol, 0.05) << iteration_ms;
    EXPECT_LT(protocol, naive / 3) << iteration_ms;
  }
}

TEST(PowerProtocol, LeavesOutTheRiseOfASlowSensor) {
  const auto [protocol, naive] = errors_on({.period_s = 0.1, .window_s = 1}, 100);
  EXPECT_LT(protocol, 0.001);
  EXPECT_GT(naive, 0.05);
}

TEST(PowerProtocol, ComparesTheEnergyCounter) {
  const SensorTraits sensor{.period_s = 0.02, .window_s = 0.01};
  SimulatedRig rig(sensor, 10, 0, 1.2);
  EXPECT_NEAR(*measure_power(rig, sensor, 1).counter_gap, 0.2, 0.02);
}

void write_zone(const ScratchFolder& sysfs, const std::string& zone, const std::string& name, std::int64_t range_uj,
                std::int64_t energy_uj) {
  sysfs.write(zone + "/name", name + "\n");
  sysfs.write(zone + "/max_energy_range_uj", fmt::format("{}\n", range_uj));
  sysfs.write(zone + "/energy_uj", fmt::format("{}\n", energy_uj % range_uj));
}

TEST(Rapl, EachPackageWrapsOnItsOwnAndNothingCountsTwice) {
  const ScratchFolder sysfs;
  sysfs.write("intel-rapl/enabled", "1\n");
  const auto set_energy = [&](std::int64_t each_uj) {
    write_zone(sysfs, "intel-rapl:0", "package-0", 262'143'328'850, 262'000'000'000 + each_uj);
    write_zone(sysfs, "intel-rapl:1", "package-1", 65'532'610'987, each_uj);
    write_zone(sysfs, "intel-rapl:0:0", "core", 262'143'328'850, each_uj);
    write_zone(sysfs, "intel-rapl:2", "psys", 262'143'328'850, each_uj);
    write_zone(sysfs, "intel-rapl-mmio:0", "package-0", 262'143'328'850, each_uj);
  };
  set_energy(0);
  RaplSensor sensor(sysfs.path());
  for (std::int64_t step = 1; step <= 12; ++step) {
    set_energy(step * 40'000'000'000);
    EXPECT_DOUBLE_EQ(sensor.energy_j(), 2.0 * 40'000 * static_cast<double>(step));
  }
}

TEST(Rapl, AMachineWithoutCountersSaysSo) {
  const ScratchFolder sysfs;
  EXPECT_TRUE(mentions(input_error_of([&] { RaplSensor sensor(sysfs.path("absent")); }), {"no RAPL"}));
}

TEST(Nvml, ReadsInItsUnitsAndKnowsTheSensorsWindow) {
  NvmlSensor old("v100", DAGCAST_FAKE_NVML);
  EXPECT_EQ(old.read().power_w, 231.5);
  EXPECT_EQ(old.read().counter_j, 5e6);
  EXPECT_EQ(old.traits().window_s, 0.01);
  EXPECT_EQ(old.conditions(), "driver 550.54, cores at 1530 MHz, memory at 877 MHz, limit 300 W");
  NvmlSensor recent("h100", DAGCAST_FAKE_NVML);
  EXPECT_FALSE(recent.read().counter_j);
  EXPECT_EQ(recent.traits().window_s, 1);
}

TEST(Nvml, NoLibraryDeviceOrSensorIsAnError) {
  EXPECT_THROW(NvmlSensor("v100", "libno-such-nvml.so"), std::runtime_error);
  EXPECT_THROW(NvmlSensor("absent", DAGCAST_FAKE_NVML), std::runtime_error);
  EXPECT_THROW(NvmlSensor("mute", DAGCAST_FAKE_NVML), std::runtime_error);
}

}  // namespace
}  // namespace dagcast::test
