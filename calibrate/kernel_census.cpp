#include "calibrate/kernel_census.hpp"

#include <map>
#include <set>

#include "calibrate/kernel_key.hpp"
#include "core/registry.hpp"
#include "kernels/signature.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

constexpr std::size_t kPowerSamples = 3;

std::string with_options(const Spec& spec, std::map<std::string, std::string> changed) {
  changed.insert(spec.options.begin(), spec.options.end());
  std::vector<std::string> items;
  for (const auto& [name, value] : changed) {
    if (!value.empty()) items.push_back(fmt::format("{}={}", name, value));
  }
  return spec.name + ":" + join(items, ",");
}

// These work in place, so they cannot be repeated for seconds on the same values.
bool can_repeat(const std::string& kernel) { return !kernel.starts_with("trsm") && !kernel.ends_with("trf"); }

}  // namespace

std::vector<std::string> workload_and_neighbours(const std::string& workload,
                                                 const std::optional<NetworkNotes>& network, bool with_larger) {
  const Spec spec = parse_spec(workload);
  const WorkloadInfo* generator = find_named(workloads(), spec.name);
  const bool is_network = network.has_value();
  if (!is_network && (generator == nullptr || find_named(generator->options, "tile") == nullptr)) return {workload};

  const std::int64_t own = is_network ? static_cast<std::int64_t>(network->microbatch)
                                      : Options(spec, generator->options).integer("tile", 1, INT32_MAX);
  std::vector<std::string> all{workload};
  for (const std::int64_t size : {own > 1 ? own / 2 : 2, own > 1 ? own * 2 : 4}) {
    if (!is_network) {
      all.push_back(with_options(spec, {{"tile", std::to_string(size)}}));
    } else {
      const std::int64_t batch = size * ((static_cast<std::int64_t>(network->batch) + own - 1) / own);
      all.push_back(with_options(spec, {{"microbatch", std::to_string(size)},
                                        {"batch", std::to_string(batch)},
                                        {"samples", ""},
                                        {"epochs", ""},
                                        {"simulated_steps", ""}}));
    }
    if (!with_larger) break;
  }
  return all;
}

double nominal_time_s(const Operation& operation) {
  const Work work = operation.work.value_or(Work{});
  return 1e-5 + work.flops / 5e10 + work.bytes / 1e10;
}

bool has_native_kernel(const Operation& operation) { return !signature_of(operation.kernel, operation.shape).empty(); }

bool has_pytorch_kernel(const Operation& operation) {
  const KernelInfo* kernel = operation.shape.empty() ? nullptr : find_kernel(operation.kernel);
  return kernel != nullptr && kernel->family != KernelFamily::other && !operation.kernel.starts_with("gemm") &&
         operation.precision != Precision::fp8;
}

bool has_gpu_kernel(const Operation& operation) {
  return has_pytorch_kernel(operation) || (has_native_kernel(operation) && operation.precision != Precision::fp8);
}

std::vector<KernelUse> count_kernels(const TaskGraph& graph, bool (*is_real)(const Operation&)) {
  std::vector<KernelUse> kernels;
  for (const Operation& operation : graph.operations()) kernels.push_back({operation, 0});
  for (TaskId task = 0; task < graph.task_count(); ++task) ++kernels[graph.task(task).operation].tasks;
  std::erase_if(kernels, [&](const KernelUse& use) { return !use.operation.times.empty() || !is_real(use.operation); });
  std::ranges::stable_sort(kernels, std::greater(), [](const KernelUse& use) {
    return static_cast<double>(use.tasks) * nominal_time_s(use.operation);
  });
  std::set<std::string> sampled;
  for (KernelUse& use : kernels) {
    use.is_power_sample = sampled.size() < kPowerSamples && can_repeat(use.operation.kernel) &&
                          sampled.insert(use.operation.kernel).second;
  }
  return kernels;
}

std::string gpu_kernel_list(const std::vector<KernelUse>& kernels) {
  std::string text =
      "# KERNEL PRECISION SHAPE [stride=HxW padding=HxW] [power] [pytorch]\n"
      "# dagcast_measure.py measures the lines that say pytorch, and dagcast-measure-gpu the others.\n";
  std::set<std::string> listed;
  const auto add = [&](const Operation& operation, bool is_power_sample) {
    if (!listed.insert(kernel_key(operation)).second) return;
    text += kernel_key(operation);
    if (operation.kernel.starts_with("conv_") || operation.kernel.find("pool_") != std::string::npos) {
      const SlidingWindow window(operation.shape);
      text += fmt::format(" stride={}x{} padding={}x{}", window.rows.stride, window.columns.stride, window.rows.padding,
                          window.columns.padding);
    }
    text += fmt::format("{}{}\n", is_power_sample ? " power" : "", has_pytorch_kernel(operation) ? " pytorch" : "");
  };
  for (const KernelUse& use : kernels) {
    add(use.operation, use.is_power_sample);
    // PyTorch runs these in tf32 where it can.
    if (use.operation.kernel.starts_with("conv_") && use.operation.precision == Precision::fp32)
      add({use.operation.kernel, use.operation.shape, Precision::tf32}, false);
  }
  return text;
}

}  // namespace dagcast
