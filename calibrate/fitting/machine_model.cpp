#include "calibrate/fitting/machine_model.hpp"

#include <cmath>

#include "calibrate/fitting/overhead_model.hpp"
#include "calibrate/fitting/robust_statistics.hpp"
#include "calibrate/kernel_key.hpp"
#include "core/units.hpp"
#include "platforms/cost_model.hpp"
#include "platforms/files/figure_text.hpp"
#include "platforms/files/runtime_file.hpp"

namespace dagcast {
namespace {

// As in StarPU: the rest is for the libraries and the driver.
constexpr double kUsableGpuMemory = 0.9;
constexpr double kLargestCounterGap = 0.05;

double require(const Samples& samples, const std::string& name) {
  const std::optional<double> value = samples.median(name);
  if (!value) reject("the samples lack {}", quote(name));
  return *value;
}

double require_rate(const Samples& samples, const std::string& name) {
  if (require(samples, name) == 0) reject("the samples of {} cannot be 0", quote(name));
  return require(samples, name);
}

std::uint32_t require_count(const Samples& samples, const std::string& name) {
  return static_cast<std::uint32_t>(std::clamp<double>(require(samples, name), 1, kMaxWorkers));
}

void model_peaks(const Samples& samples, DeviceGroup& group) {
  for (const auto& entry : samples.under(group.name + " flops_per_s")) {
    group.peak_flops_per_s[parse_precision(entry.first)] =
        require_rate(samples, group.name + " flops_per_s " + entry.first);
    // A measured rate is no nominal peak, and needs no discount.
    if (group.compute_efficiency == DeviceGroup::kDefaultComputeEfficiency) group.compute_efficiency = 1;
  }
}

void model_bandwidth(const Samples& samples, DeviceGroup& group) {
  if (!samples.median("cpu bytes_per_s 1")) return;
  // A measured curve takes the place of these.
  group.memory_bandwidth_bytes_per_s = group.worker_bandwidth_bytes_per_s = std::nullopt;
  group.bus_loss_per_core = 0;
  group.bandwidth_by_cores_bytes_per_s.clear();
  if (group.bandwidth_efficiency == DeviceGroup::kDefaultBandwidthEfficiency) group.bandwidth_efficiency = 1;
  for (std::uint32_t cores = 1; cores <= require_count(samples, "cpu count"); ++cores)
    group.bandwidth_by_cores_bytes_per_s.push_back(require_rate(samples, fmt::format("cpu bytes_per_s {}", cores)));
}

void model_locality(const Samples& samples, DeviceGroup& group) {
  if (!samples.median("cpu cache_bytes")) return;
  group.cache_bytes = static_cast<Bytes>(std::min<double>(require(samples, "cpu cache_bytes"), kMaxBytes));
  group.cache_bytes_per_s = require_rate(samples, "cpu cache_bytes_per_s");
  group.shares_bandwidth |= !group.bandwidth_by_cores_bytes_per_s.empty();
  if (samples.median("cpu socket_link_bytes_per_s"))
    group.socket_link_bytes_per_s = require_rate(samples, "cpu socket_link_bytes_per_s");
}

// The two rates are measured apart, so on a busy machine they may come out in either order.
void raise_cache_to_memory(DeviceGroup& group, std::vector<std::string>& warnings) {
  const double from_memory_bytes_per_s = worker_bytes_per_s(group).value_or(0);
  if (!group.cache_bytes_per_s || *group.cache_bytes_per_s >= from_memory_bytes_per_s) return;
  warnings.push_back(
      fmt::format("one core's rate from its cache, {}, is below its rate from memory, and is raised to {}",
                  bandwidth_text(*group.cache_bytes_per_s), bandwidth_text(from_memory_bytes_per_s)));
  group.cache_bytes_per_s = from_memory_bytes_per_s;
}

// All the GPUs may together get less from the host than the sum of their links.
void model_links(const Samples& samples, Platform& platform) {
  std::vector<PairLink> links;
  double separate_bytes_per_s = 0;
  for (const auto& entry : samples.under("gpu link_bytes_per_s")) {
    const std::vector<std::string> ends = split(entry.first, ' ');
    if (ends.size() != 2) reject("{} does not name the two ends of a link", quote(entry.first));
    links.push_back({ends[0],
                     ends[1],
                     {require_rate(samples, "gpu link_bytes_per_s " + entry.first),
                      require(samples, "gpu link_latency_s " + entry.first)}});
    if (ends[0] == kHostName) separate_bytes_per_s += links.back().link.bandwidth_bytes_per_s;
  }
  const double together_bytes_per_s = samples.median("gpu all_links_bytes_per_s").value_or(INFINITY);
  if (together_bytes_per_s < 0.9 * separate_bytes_per_s) {
    for (PairLink& entry : links) {
      if (entry.from == kHostName || entry.to == kHostName)
        entry.link.via = {static_cast<BusId>(platform.buses.size())};
    }
    platform.buses.push_back({"host-bus", together_bytes_per_s});
  }
  platform.links.insert(platform.links.end(), links.begin(), links.end());
}

}  // namespace

void model_cpu(Samples& samples, DeviceGroup& group, Platform& platform) {
  if (!group.cores) {
    group.cores = require_count(samples, "cpu count");
    group.count = std::min(group.count, *group.cores);
    group.sockets = require_count(samples, "cpu sockets");
    if (samples.median("cpu hardware_threads"))
      group.hardware_threads =
          std::min<std::uint32_t>(require_count(samples, "cpu hardware_threads"), kMaxHardwareThreads);
  }
  if (platform.host_memory_bytes == kUnlimitedBytes)
    platform.host_memory_bytes = static_cast<Bytes>(std::min<double>(require(samples, "cpu memory_bytes"), kMaxBytes));
  model_peaks(samples, group);
  model_bandwidth(samples, group);
  model_locality(samples, group);
  raise_cache_to_memory(group, samples.warnings);
  model_overheads(samples, platform.runtime);
}

void model_gpu(const Samples& samples, DeviceGroup& group, Platform& platform) {
  if (group.memory_bytes) return;
  group.count = require_count(samples, "gpu count");
  group.memory_bytes =
      static_cast<Bytes>(kUsableGpuMemory * std::min<double>(require(samples, "gpu memory_bytes"), kMaxBytes)) >>
      20 << 20;
  group.memory_bandwidth_bytes_per_s = require_rate(samples, "gpu bytes_per_s");
  group.bandwidth_efficiency = 1;
  group.kernel_latency_s = require(samples, "gpu kernel_latency_s");
  model_peaks(samples, group);
  model_links(samples, platform);
  // Only dagcast-measure-gpu sees the driver's costs.
  if (!samples.median("gpu launch_s")) return;
  RuntimeSettings& runtime = platform.runtime;
  runtime.launch_overhead_s = require(samples, "gpu launch_s");
  runtime.transfer_overhead_s = require(samples, "gpu issue_transfer_s");
  runtime.allocation_overhead_s = require(samples, "gpu allocate_s");
  runtime.free_overhead_s = require(samples, "gpu free_s");
  runtime.host_pinning_s_per_mib = require(samples, "gpu pin_mib_s");
}

void model_host(const Samples& samples, const DeviceGroup& group, Platform& platform) {
  constexpr double kShareOfProducts = 3.0 / 5;
  const std::string name = group.name + " operator_s";
  if (!samples.median(name) || platform.host_speed != 1) return;
  const RuntimeSettings pytorch = built_in_runtime(std::string(kPytorchRuntime));
  platform.host_speed = (pytorch.operator_overhead_s +
                         (group.kind == DeviceKind::cpu ? 0 : kShareOfProducts * pytorch.library_overhead_s)) /
                        require_rate(samples, name);
}

// RAPL sees whole packages. Their idle draw is base power, which stays when a worker is taken away.
void model_power(Samples& samples, DeviceGroup& group, Platform& platform) {
  const std::optional<double> idle_w = samples.median(group.name + " idle_w");
  const std::map<std::string, Batches> kernels = samples.under(group.name + " power_w");
  if (!idle_w || kernels.empty()) {
    const std::string cause = samples.note(group.name + " no_power");
    if (!group.busy_power_w || !cause.empty()) {
      samples.warnings.push_back(fmt::format("{} power was not measured, so no figure is written: {}", group.name,
                                             cause.empty() ? "a quick calibration leaves it out" : cause));
    }
    return;
  }
  const bool is_cpu = group.kind == DeviceKind::cpu;
  std::vector<double> powers_w;
  for (const auto& [key, trials] : kernels) {
    const double whole_w = mean(pooled(trials));
    powers_w.push_back(is_cpu ? std::max(0.0, whole_w - *idle_w) / *group.cores : whole_w);
    const Operation operation = parse_kernel_key(key);
    if (!group.kernels.contains(operation.kernel)) continue;
    for (KernelSample& row : group.kernels.at(operation.kernel)) {
      if (row.shape == operation.shape && row.precision == operation.precision && !row.power_w)
        row.power_w = powers_w.back();
    }
    const double ratio = samples.median(group.name + " counter_ratio " + key).value_or(1);
    if (std::abs(ratio - 1) > kLargestCounterGap) {
      samples.warnings.push_back(
          fmt::format("{}: the energy counter and the power readings differ by {:+.0f}%; the readings are used", key,
                      100 * (ratio - 1)));
    }
  }
  if (group.busy_power_w && !group.power_is_estimate) return;
  group.power_is_estimate = false;
  group.busy_power_w = mean(powers_w);
  group.idle_power_w = is_cpu ? 0 : *idle_w;
  if (is_cpu && platform.base_power_w == 0) platform.base_power_w = *idle_w;
}

}  // namespace dagcast
