#include "calibrate/kernel_census.hpp"

#include <map>
#include <set>

#include "calibrate/kernel_key.hpp"
#include "core/io/document.hpp"
#include "core/io/files.hpp"
#include "core/registry.hpp"
#include "importers/importer.hpp"
#include "kernels/signature.hpp"
#include "workloads/training/training_plan.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

constexpr std::size_t kPowerSamples = 3;

std::vector<OptionInfo> declared_options(const Spec& spec) {
  if (const WorkloadInfo* generator = find_named(workloads(), spec.name)) return generator->options;
  if (const ImporterInfo* importer = find_importer(spec.name)) return importer->options;
  const Document document = read_document(spec.name, {DocumentKind::task_graph, DocumentKind::network});
  return document.kind == DocumentKind::network ? training_options({}, {}) : std::vector<OptionInfo>();
}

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

std::vector<std::string> workload_and_neighbours(const std::string& workload, bool with_larger) {
  const Spec spec = parse_spec(workload);
  const std::vector<OptionInfo> declared = declared_options(spec);
  const Options options(spec, declared);
  const auto number = [&](const char* name) { return options.integer(name, 1, INT32_MAX); };
  const bool is_network = find_named(declared, "microbatch") != nullptr;
  if (!is_network && find_named(declared, "tile") == nullptr) return {workload};

  const std::int64_t own = is_network ? std::min(number("microbatch"), number("batch")) : number("tile");
  std::vector<std::string> all{workload};
  for (const std::int64_t size : {own > 1 ? own / 2 : 2, own > 1 ? own * 2 : 4}) {
    if (!is_network) {
      all.push_back(with_options(spec, {{"tile", std::to_string(size)}}));
    } else {
      const std::int64_t batch = size * ((number("batch") + own - 1) / own);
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

std::vector<KernelUse> count_kernels(const TaskGraph& graph) {
  std::vector<KernelUse> kernels;
  for (const Operation& operation : graph.operations()) kernels.push_back({operation, 0});
  for (TaskId task = 0; task < graph.task_count(); ++task) ++kernels[graph.task(task).operation].tasks;
  std::erase_if(kernels, [](const KernelUse& use) {
    return !use.operation.times.empty() || signature_of(use.operation.kernel, use.operation.shape).empty();
  });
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
  std::string text = "# For dagcast-measure-gpu: KERNEL PRECISION SHAPE [stride=HxW padding=HxW] [power]\n";
  std::set<std::string> listed;
  for (const auto& [operation, tasks, is_power_sample] : kernels) {
    if (!listed.insert(kernel_key(operation)).second) continue;
    text += kernel_key(operation);
    if (operation.kernel.starts_with("conv_") || operation.kernel.find("pool_") != std::string::npos) {
      const SlidingWindow window(operation.shape);
      text += fmt::format(" stride={}x{} padding={}x{}", window.rows.stride, window.columns.stride, window.rows.padding,
                          window.columns.padding);
    }
    text += is_power_sample ? " power\n" : "\n";
  }
  return text;
}

}  // namespace dagcast
