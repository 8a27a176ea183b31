// A StarPU sampling folder: bus/HOST.* for the topology, codelets/FORMAT/SYMBOL.HOST for the kernels.

#include <filesystem>
#include <set>

#include "core/io/files.hpp"
#include "core/text.hpp"
#include "importers/importer.hpp"
#include "importers/starpu/kernel_models.hpp"
#include "importers/starpu/topology.hpp"
#include "platforms/files/runtime_file.hpp"
#include "platforms/machine.hpp"

namespace dagcast {
namespace {

namespace fs = std::filesystem;

// Users may name the sampling folder itself, or what holds it. Empty if it is neither.
fs::path sampling_folder(const fs::path& path) {
  for (const fs::path& folder : {path, path / "sampling", path / ".starpu" / "sampling"}) {
    if (is_folder(folder / "bus") || is_folder(folder / "codelets")) return folder;
  }
  return {};
}

// Sorted, so that the result does not depend on the file system.
std::set<fs::path> entries_of(const fs::path& folder) {
  if (!is_folder(folder)) return {};
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) reject("{}: cannot read: {}", folder.string(), error.message());
  return {fs::begin(entries), fs::end(entries)};
}

std::string choose_host(const fs::path& folder, const Options& options) {
  std::set<std::string> found;
  for (const fs::path& file : entries_of(folder / "bus")) {
    const std::string name = file.filename();
    if (name.ends_with(".xml") && name.find(".platform.") != std::string::npos && !name.starts_with('.')) {
      found.insert(name.substr(0, name.find(".platform.")));
    }
  }
  const std::vector<std::string> hosts(found.begin(), found.end());
  if (hosts.empty()) reject("{}: there is no bus/HOST.platform.v4.xml, so the machine is unknown", folder.string());
  if (!options.given("host")) {
    if (hosts.size() == 1) return hosts.front();
    reject("{}: this holds several machines; add :host=NAME with one of {}", folder.string(), join(hosts));
  }
  const std::string& wanted = options.text("host");
  if (found.contains(wanted)) return wanted;
  // Cluster nodes are called "gemini-2" and the like.
  std::vector<std::string> nodes = hosts;
  std::erase_if(nodes, [&](const std::string& host) { return !host.starts_with(wanted + "-"); });
  if (nodes.size() != 1) options.fail("host", unknown_name("machine with a platform XML", wanted, hosts));
  return nodes.front();
}

// A model that exists in several formats is taken from the newest.
std::vector<starpu::Model> read_models(const fs::path& folder, const std::string& host, Platform& platform) {
  std::map<std::string, std::string> paths;
  for (const fs::path& format : entries_of(folder / "codelets")) {
    for (const fs::path& file : entries_of(format)) {
      const std::string name = file.filename();
      if (name.ends_with("." + host) && !name.starts_with('.'))
        paths[name.substr(0, name.size() - host.size() - 1)] = file;
    }
  }
  std::vector<starpu::Model> models;
  for (const auto& [symbol, path] : paths) {
    models.push_back({symbol, starpu::read_model_file(path)});
    if (models.back().rows.empty())
      platform.warnings.push_back(path + ": no history rows; regression models are not imported");
  }
  return models;
}

// The folder has no data sheet. A large matrix product runs near the peak, so the best one stands in for it, which
// lets kernels that were never measured have an estimate.
void estimate_peaks(DeviceGroup& group, Imported& report) {
  for (const char* kernel : {"gemm", "gemm_nn"}) {
    if (!group.kernels.contains(kernel)) continue;
    for (const KernelSample& sample : group.kernels.at(kernel)) {
      if (sample.time_s == 0) continue;
      double& peak = group.peak_flops_per_s[sample.precision];
      peak = std::max(peak, sample.work->flops / sample.time_s);
    }
  }
  if (group.peak_flops_per_s.empty()) {
    report.assumed.push_back(
        fmt::format("{0} runs only its measured kernels until you add devices.{0}.peak", group.name));
    return;
  }
  if (!group.peak_flops_per_s.contains(Precision::fp32)) {
    group.peak_flops_per_s[Precision::fp32] = 2 * group.peak_flops_per_s.at(Precision::fp64);
  }
  report.assumed.push_back(fmt::format(
      "the peak of {0} is its best measured gemm rate; add devices.{0}.memory_bandwidth, or unmeasured memory-bound "
      "kernels will be far too fast",
      group.name));
}

Imported read(const std::string& path, const Options& options) {
  const fs::path folder = sampling_folder(path);
  const std::string host = choose_host(folder, options);
  Platform platform{.name = host, .runtime = built_in_runtime("starpu")};
  platform.sources = {{"links and kernels", "StarPU calibration of host " + host},
                      {"runtime", "the costs and habits of StarPU 1.4 in SimGrid mode"}};
  Imported report;
  const std::string stem = folder / "bus" / host;
  starpu::import_topology(stem, platform, report);
  with_place([&] { return starpu::find_platform_xml(stem); }, [&] { const Machine checked(platform); });
  starpu::import_kernel_models(read_models(folder, host, platform), platform, report);
  for (DeviceGroup& group : platform.groups) estimate_peaks(group, report);
  report.assumed.emplace_back("no power figures: energy is unknown until each group has idle_power and busy_power");
  report.platform = std::move(platform);
  return report;
}

}  // namespace

ImporterInfo starpu_sampling_importer() {
  return {"starpu-sampling",
          "a StarPU sampling folder, with bus/ and codelets/",
          {{"host", "", "the machine to import, where the folder holds several"}},
          [](const std::string& path, std::string_view /*head*/) { return !sampling_folder(path).empty(); },
          nullptr,
          read};
}

}  // namespace dagcast
