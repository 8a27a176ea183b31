#include "importers/kineto/peaks.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "platforms/files/gpu_catalog.hpp"

namespace dagcast::kineto {
namespace {

// Smaller kernels measure a latency, or a cache.
constexpr double kLargeKernelFlops = 1e9;
constexpr double kLargeKernelBytes = 100e6;
constexpr double kMostFlopsPerStreamedByte = 4;
constexpr const char* kStandIn = "a100";

// The mean over the large kernels that a known GPU's memory would not hold back. The best would mislead: Winograd's
// method skips operations.
std::map<Precision, double> shown_flops_per_s(const DeviceGroup& group, const DeviceGroup& known) {
  std::map<Precision, std::pair<double, double>> totals;
  for (const auto& entry : group.kernels) {
    for (const KernelSample& row : entry.second) {
      const Work work = row.work.value();
      const double ridge_flops_per_byte =
          known.peak_flops_per_s.at(row.precision) / known.memory_bandwidth_bytes_per_s.value();
      if (work.flops < kLargeKernelFlops || work.flops < ridge_flops_per_byte * work.bytes) continue;
      totals[row.precision].first += work.flops;
      totals[row.precision].second += row.time_s;
    }
  }
  std::map<Precision, double> rates;
  for (const auto& [precision, total] : totals) rates[precision] = total.first / total.second;
  return rates;
}

double shown_bytes_per_s(const DeviceGroup& group) {
  double best = 0;
  for (const auto& entry : group.kernels) {
    for (const KernelSample& row : entry.second) {
      const Work work = row.work.value();
      if (work.bytes >= kLargeKernelBytes && work.flops < kMostFlopsPerStreamedByte * work.bytes)
        best = std::max(best, work.bytes / row.time_s);
    }
  }
  return best;
}

// A rate in fp32 says nothing of tensor cores. A rate on those gives the other precisions, in a known GPU's
// proportions.
void infer_peaks(Platform& platform, Imported& report) {
  DeviceGroup& group = platform.groups.front();
  const DeviceGroup known = gpu_of_model(kStandIn);
  const std::map<Precision, double> shown = shown_flops_per_s(group, known);
  group.peak_flops_per_s = shown;
  std::vector<std::string> guessed;
  if (shown.empty() || shown.rbegin()->first != Precision::fp32) {
    const double scale = shown.empty() ? known.compute_efficiency
                                       : shown.rbegin()->second / known.peak_flops_per_s.at(shown.rbegin()->first);
    for (const auto& [precision, peak] : known.peak_flops_per_s) {
      if (precision != Precision::fp64 && group.peak_flops_per_s.emplace(precision, scale * peak).second)
        guessed.push_back(fmt::format("peak in {}", precision_name(precision)));
    }
  }
  if (!group.peak_flops_per_s.contains(Precision::bf16))
    platform.warnings.emplace_back(
        "the trace names no GPU that dagcast knows, and shows no tensor cores, so tf32, fp16 and bf16 run at its fp32 "
        "rate; set devices.gpu.peak_bf16 and its like");
  group.memory_bandwidth_bytes_per_s = shown_bytes_per_s(group);
  if (group.memory_bandwidth_bytes_per_s == 0) {
    group.memory_bandwidth_bytes_per_s = known.memory_bandwidth_bytes_per_s.value() * known.bandwidth_efficiency;
    guessed.emplace_back("memory_bandwidth");
  }
  group.compute_efficiency = group.bandwidth_efficiency = 1;
  report.assumed.emplace_back(
      "peak is the mean rate of the large products, and memory_bandwidth the best of the large kernels");
  if (!guessed.empty())
    platform.warnings.push_back(
        "the trace names no GPU that dagcast knows, and no kernel shows these figures, so they follow an A100's: " +
        join(guessed));
}

}  // namespace

void add_peaks(const std::string& device_name, Platform& platform, Imported& report) {
  const std::optional<std::string> model = find_gpu_model(device_name);
  if (!model) return infer_peaks(platform, report);
  DeviceGroup& group = platform.groups.front();
  DeviceGroup known = gpu_of_model(*model);
  for (auto& [kernel, rows] : group.kernels) known.kernels[kernel] = std::move(rows);
  group = std::move(known);
  platform.sources.emplace_back("all other figures", "the GPU model " + *model);
  report.assumed.push_back("what the trace does not measure is that of the GPU model " + *model);
}

}  // namespace dagcast::kineto
