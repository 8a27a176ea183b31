#include "calibrate/rapl.hpp"

#include <filesystem>
#include <utility>

#include "core/error.hpp"
#include "core/io/files.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {
namespace {

std::int64_t read_count(const std::string& path) {
  const std::string text = read_file(path);
  return with_place([&] { return path; }, [&] { return parse_integer(trim(text), 0, INT64_MAX); });
}

}  // namespace

// Cores are part of their package, "psys" holds the packages, and "intel-rapl-mmio" shows one of them again.
RaplSensor::RaplSensor(const std::string& folder) {
  std::error_code missing;
  for (const auto& zone : std::filesystem::directory_iterator(folder, missing)) {
    const std::filesystem::path& path = zone.path();
    if (!path.filename().string().starts_with("intel-rapl:") || !read_file(path / "name").starts_with("package"))
      continue;
    packages_.push_back({path / "energy_uj", read_count(path / "max_energy_range_uj"), read_count(path / "energy_uj")});
  }
  if (packages_.empty()) reject("{} has no RAPL package counters", folder);
}

double RaplSensor::energy_j() {
  for (Package& package : packages_) {
    const std::int64_t before_uj = std::exchange(package.latest_uj, read_count(package.counter_path));
    total_uj_ += package.latest_uj - before_uj + (package.latest_uj < before_uj ? package.range_uj : 0);
  }
  return static_cast<double>(total_uj_) / 1e6;
}

// The counters move about once a millisecond, so a shorter window would be coarse.
PowerReading RaplSensor::read() {
  const auto now = std::chrono::steady_clock::now();
  if (const double passed_s = std::chrono::duration<double>(now - window_start_).count();
      passed_s >= traits().window_s) {
    const double now_j = energy_j();
    power_w_ = (now_j - std::exchange(window_start_j_, now_j)) / passed_s;
    window_start_ = now;
  }
  return {.power_w = power_w_};
}

}  // namespace dagcast
