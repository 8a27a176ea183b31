// An operator's time is that of the GPU work that it launched. Its input shapes give the catalogue's kernel and shape.

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/text.hpp"
#include "core/units.hpp"
#include "importers/kineto/converters.hpp"
#include "importers/kineto/operator_calls.hpp"
#include "importers/kineto/peaks.hpp"

namespace dagcast::kineto {
namespace {

double upper_median(std::vector<double> values, double fallback) {
  if (values.empty()) return fallback;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

constexpr double kAssumedLinkBytesPerS = 12e9;
constexpr double kAssumedLatencyS = 10e-6;
// Smaller ones measure a latency, or a cache.
constexpr double kLargeCopyBytes = 1e6;

// Blocks run in waves, as many at once as the multiprocessors' threads, registers and shared memory allow, and a last
// wave that is not full takes as long as a full one. This is the share of the time that its empty places make up.
std::optional<double> tail_share(const Launch& launch, const Multiprocessor& limits) {
  constexpr double kWarpThreads = 32;
  constexpr double kMostResidentBlocks = 32;
  constexpr double kRegistersPerAllocation = 256;
  if (launch.blocks <= 0 || launch.warps <= 0 || limits.threads <= 0) return std::nullopt;
  const double warps = std::max(1.0F, std::round(launch.warps / launch.blocks));
  const double registers =
      warps * kRegistersPerAllocation * std::ceil(launch.registers_per_thread * kWarpThreads / kRegistersPerAllocation);
  const double resident =
      std::min({kMostResidentBlocks, limits.threads / kWarpThreads / warps, limits.registers / std::max(1.0, registers),
                limits.shared_bytes / std::max(1.0F, launch.shared_bytes_per_block)});
  const double waves = launch.blocks / std::max(1.0, std::floor(resident));
  return 1 - waves / std::ceil(waves);
}

/// GPU work, and the part of it that is the tails of kernels.
struct Busy {
  double time_us = 0;
  double tail_us = 0;

  void take(Busy& other, double share = 1) {
    time_us += share * other.time_us;
    tail_us += share * other.tail_us;
    other = {other.time_us * (1 - share), other.tail_us * (1 - share)};
  }
};

class Calibrator {
 public:
  explicit Calibrator(const Profile& profile) : profile_(profile) {
    for (const GpuWork& work : profile.gpu_work) launched_[work.correlation].push_back(&work);
    launched_.erase(-1);
    device_ = std::ranges::find(profile.devices, profile.gpu_work.front().stream.first, &Device::id);
  }

  Imported build() && {
    if (profile_.operators.empty())
      reject("its operators have no shapes, so it cannot calibrate; profile with record_shapes=True");
    std::map<std::uint32_t, double> taken_until_us;  // by thread, so that only the outermost operator counts
    for (std::size_t index = 0; index < profile_.operators.size(); ++index) {
      const Operator& outer = profile_.operators[index];
      const std::optional<Call> call = identify_call(profile_, index);
      if (!call || outer.start_us < taken_until_us[outer.thread]) continue;
      taken_until_us[outer.thread] = outer.end_us;
      add_samples(profile_.operators[innermost_repeat(index)], *call);
    }
    if (calls_.empty()) reject("none of its operators with shapes is a kernel that dagcast knows");
    return report();
  }

 private:
  // Under autocast an operator casts its inputs, and calls itself again with the types in which it really runs.
  std::size_t innermost_repeat(std::size_t index) const {
    const std::vector<Operator>& all = profile_.operators;
    for (std::size_t next = index + 1; next < all.size() && all[next].start_us < all[index].end_us; ++next) {
      if (all[next].thread == all[index].thread && all[next].name == all[index].name) index = next;
    }
    return index;
  }

  std::vector<const GpuWork*> work_of(const Operator& op) const {
    std::vector<const GpuWork*> work;
    auto call = std::ranges::lower_bound(profile_.calls, op.start_us, {}, &Span::start_us);
    for (; call != profile_.calls.end() && call->start_us < op.end_us; ++call) {
      const auto found = launched_.find(call->correlation);
      if (call->thread == op.thread && found != launched_.end())
        work.insert(work.end(), found->second.begin(), found->second.end());
    }
    return work;
  }

  void add_samples(const Operator& op, const Call& call) {
    static const std::map<std::string, Precision> kTypes{{"float", Precision::fp32},
                                                         {"double", Precision::fp64},
                                                         {"c10::Half", Precision::fp16},
                                                         {"c10::BFloat16", Precision::bf16}};
    if (!op.type.empty() && !kTypes.contains(op.type)) return;
    Precision precision = op.type.empty() ? Precision::fp32 : kTypes.at(op.type);
    const bool is_product = call.kernel.starts_with("conv") || call.kernel.starts_with("dense") ||
                            call.kernel.starts_with("matmul") || call.kernel == "gemm";
    for (const GpuWork* work : work_of(op)) {
      if (precision == Precision::fp32 && is_product) precision = work->precision.value_or(precision);
    }
    // One operator finds both of a convolution's gradients. Its kernels' names tell which; a helper goes with the next.
    std::map<std::string, Busy> parts;
    std::string kernel = call.kernel;
    Busy unassigned;
    for (const GpuWork* work : work_of(op)) {
      const std::string name = lower_case(profile_.names[work->name]);
      const double time_us = work->end_us - work->start_us;
      const auto tail =
          device_ == profile_.devices.end() ? std::nullopt : tail_share(work->launch, device_->multiprocessor);
      has_tails_ |= tail.has_value();
      unassigned.time_us += time_us;
      unassigned.tail_us += time_us * tail.value_or(0);
      covered_us_ += time_us;
      if (call.kernel == "conv_backward" && !has_text(name, "grad") && !has_text(name, "wrw")) continue;
      if (call.kernel == "conv_backward")
        kernel = has_text(name, "wgrad") || has_text(name, "wrw") ? "conv_weights" : "conv_backward";
      parts[kernel].take(unassigned);
    }
    // Work that no name explains is the other gradient's, if it is of any size; with no names they share.
    const std::string other = kernel == "conv_backward" ? "conv_weights" : "conv_backward";
    if (parts.empty() && unassigned.time_us > 0) {
      parts["conv_backward"].take(unassigned, 0.5);
      parts["conv_weights"].take(unassigned);
    }
    if (unassigned.time_us > 0)
      parts[parts.size() == 1 && unassigned.time_us > parts[kernel].time_us / 4 ? other : kernel].take(unassigned);
    for (const auto& [name, part] : parts) {
      if (part.time_us > 0) calls_[{name, precision, call.shape}].push_back(part);
    }
  }

  void add_rows(DeviceGroup& group) const {
    for (const auto& [key, calls] : calls_) {
      std::vector<double> times_us;
      std::vector<double> tails_us;
      for (const Busy& call : calls) {
        times_us.push_back(call.time_us);
        tails_us.push_back(call.tail_us);
      }
      const auto& [kernel, precision, shape] = key;
      KernelSample sample{shape, precision, kernel_work(*find_kernel(kernel), shape, precision),
                          upper_median(times_us, 0) / 1e6};
      std::vector<double> gaps_s;
      for (const double time_us : times_us) gaps_s.push_back(std::abs(time_us / 1e6 - sample.time_s));
      // The median gap of a normal law is 0.6745 deviations, and outliers do not move it.
      if (times_us.size() > 2) sample.stddev_s = upper_median(gaps_s, 0) / 0.6745;
      if (has_tails_) sample.tail_s = std::min(sample.time_s, upper_median(tails_us, 0) / 1e6);
      sample.samples = times_us.size();
      group.kernels[kernel].push_back(sample);
    }
  }

  Imported report() const {
    Platform platform{.name = "traced-gpu", .sources = {{"kernels and link", "a PyTorch profiler trace"}}};
    DeviceGroup& group = platform.groups.emplace_back(DeviceGroup{"gpu", DeviceKind::gpu});
    Imported report;
    add_rows(group);
    platform.warnings = profile_.warnings;
    add_peaks(device_ == profile_.devices.end() ? "" : device_->name, platform, report);
    double total_us = 0;
    std::vector<double> copy_rates;
    for (const GpuWork& work : profile_.gpu_work) {
      const double time_us = work.end_us - work.start_us;
      if (work.kind == GpuWork::Kind::kernel) total_us += time_us;
      if (work.kind == GpuWork::Kind::host_copy && work.bytes >= kLargeCopyBytes && time_us > 0)
        copy_rates.push_back(work.bytes / time_us * 1e6);
    }
    if (device_ != profile_.devices.end() && device_->memory_bytes > 0) {
      platform.description = device_->name;
      group.memory_bytes = static_cast<Bytes>(device_->memory_bytes);
      group.link = Link{upper_median(copy_rates, kAssumedLinkBytesPerS), kAssumedLatencyS};
      report.found.push_back(fmt::format("one {} with {}", device_->name, format_bytes(*group.memory_bytes)));
      report.assumed.push_back(fmt::format("its link carries {:.3g} GB/s: {}", group.link->bandwidth_bytes_per_s / 1e9,
                                           copy_rates.empty() ? "a guess" : "the median of the trace's large copies"));
    } else {
      report.lacking.emplace_back("devices.gpu.memory and devices.gpu.link; until then the GPU works in host RAM");
    }
    std::vector<std::string> kernels;
    for (const auto& entry : calls_) {
      if (kernels.empty() || kernels.back() != std::get<0>(entry.first)) kernels.push_back(std::get<0>(entry.first));
    }
    report.found.push_back(fmt::format("{} shapes, with {:.0f}% of the kernels' time: {}", calls_.size(),
                                       100 * covered_us_ / std::max(total_us, covered_us_), join(kernels)));
    report.assumed.emplace_back("the runtime has no overheads");
    if (!group.idle_power_w)
      report.lacking.emplace_back("devices.gpu.idle_power and devices.gpu.busy_power, for energy");
    report.platform = std::move(platform);
    return report;
  }

  const Profile& profile_;
  std::unordered_map<std::int64_t, std::vector<const GpuWork*>> launched_;
  std::map<std::tuple<std::string, Precision, Shape>, std::vector<Busy>> calls_;
  std::vector<Device>::const_iterator device_;
  double covered_us_ = 0;
  bool has_tails_ = false;
};

}  // namespace

// Ranks run the same kernels, so the one with the most operators serves.
Imported as_calibration(const std::vector<Profile>& processes) {
  return Calibrator(*std::ranges::max_element(processes, {}, [](const Profile& one) { return one.operators.size(); }))
      .build();
}

}  // namespace dagcast::kineto
