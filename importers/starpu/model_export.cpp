#include "importers/starpu/model_export.hpp"

#include <cmath>
#include <filesystem>
#include <ostream>

#include "core/error.hpp"
#include "core/io/files.hpp"
#include "core/text.hpp"
#include "importers/starpu/kernel_shapes.hpp"

namespace dagcast::starpu {
namespace {

// StarPU calibrates a row again if it has fewer.
constexpr double kFewestSamples = 10;

struct ExportedModel {
  std::size_t combinations = 0;
  std::string text;
};

std::string row_text(const RowIdentity& identity, const KernelSample& sample, double speedup) {
  const double mean_us = sample.time_s * 1e6 / speedup;
  const double stddev_us = sample.stddev_s.value_or(0) * 1e6 / speedup;
  const double count = std::max(kFewestSamples, static_cast<double>(sample.samples));
  return fmt::format("{:08x}\t{:.0f}\t{:e}\t{:e}\t{:e}\t{:e}\t{:e}\t{:.0f}\n", identity.footprint, identity.bytes,
                     sample.work.value_or(Work{}).flops, mean_us, stddev_us, count * mean_us,
                     count * (mean_us * mean_us + stddev_us * stddev_us), count);
}

std::string combination_text(DeviceKind kind, std::uint32_t device, const std::vector<std::string>& rows) {
  return fmt::format(
      "# devices; then type, id and cores\n1\n{}\n{}\n1\n# implementations\n1\n# entries\n{}\n"
      "# no linear, non-linear or multiple regression\n0\t0\t0\t0\tnan\tnan\t0\t0\t0\nnan\tnan\tnan\n0\n"
      "# footprint, bytes, flops, mean (us), deviation (us), sum, sum of squares, samples\n{}\n",
      kind == DeviceKind::cpu ? 0 : 1, device, rows.size(), join(rows, ""));
}

void check_file_name(const std::string& name) {
  if (name.empty() || name.find('/') != std::string::npos) reject("{} cannot be part of a file's name", quote(name));
}

}  // namespace

std::vector<std::string> export_models(const Platform& platform, const std::string& folder, const std::string& host,
                                       Outputs outputs) {
  check_file_name(host);
  const std::filesystem::path models_folder = std::filesystem::path(folder) / "codelets" / "45";
  std::map<std::string, ExportedModel> models;  // by path
  std::map<bool, std::uint32_t> next_devices;   // by whether they are cores: all others count as CUDA devices
  for (const DeviceGroup& group : platform.groups) {
    // StarPU has one model for all cores, and one for each GPU.
    const std::uint32_t first = next_devices[group.kind == DeviceKind::cpu];
    const std::uint32_t end = next_devices[group.kind == DeviceKind::cpu] +=
        group.kind == DeviceKind::cpu ? std::min(1U, group.count) : group.count;
    if (group.kind == DeviceKind::cpu && end > 1)
      reject("{}: StarPU's models have one kind of core, but the platform has several", platform.name);
    std::map<std::string, std::vector<std::string>> rows;  // by symbol
    for (const auto& [kernel, samples] : group.kernels) {
      for (const KernelSample& sample : samples) {
        const RowIdentity identity = identify_row(kernel, sample);
        check_file_name(identity.symbol);
        rows[identity.symbol].push_back(row_text(identity, sample, group.speedup));
      }
    }
    for (const auto& [symbol, lines] : rows) {
      for (std::uint32_t device = first; device < end; ++device) {
        ExportedModel& model = models[models_folder / fmt::format("{}.{}", symbol, host)];
        ++model.combinations;
        model.text += combination_text(group.kind, device, lines);
      }
    }
  }
  if (models.empty()) reject("{}: the platform has no measured kernels", platform.name);
  std::vector<std::string> paths;
  // StarPU's format has no room for a seal, and StarPU adds its own measurements to these files.
  for (const auto& entry : models) outputs.claim("--out", paths.emplace_back(entry.first));
  std::error_code reported_by_the_writes;
  std::filesystem::create_directories(models_folder, reported_by_the_writes);
  for (const auto& entry : models) {
    write_file(entry.first, [&](std::ostream& out) {
      out << fmt::format("# StarPU performance model, written by dagcast; format\n45\n# combinations\n{}\n{}",
                         entry.second.combinations, entry.second.text);
    });
  }
  return paths;
}

}  // namespace dagcast::starpu
