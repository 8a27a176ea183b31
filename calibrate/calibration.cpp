#include "calibrate/calibration.hpp"

#include <algorithm>
#include <filesystem>

#include "calibrate/cpu_campaign.hpp"
#include "calibrate/kernel_key.hpp"
#include "calibrate/meter_client.hpp"
#include "calibrate/platform_draft.hpp"
#include "calibrate/portable/gpu_exit_status.hpp"
#include "calibrate/pytorch_client.hpp"
#include "core/io/files.hpp"
#include "core/io/outputs.hpp"
#include "core/io/scratch_folder.hpp"
#include "importers/load.hpp"
#include "importers/save.hpp"
#include "sim/hosting/child.hpp"

namespace dagcast {
namespace {

constexpr const char* kGpuProgram = "dagcast-measure-gpu";

std::vector<CampaignWorkload> census(const std::string& workload, bool quick, bool (*is_real)(const Operation&)) {
  const TaskGraph graph = load_workload(workload);
  std::vector<CampaignWorkload> all{{workload, count_kernels(graph, is_real)}};
  for (const std::string& neighbour : workload_and_neighbours(workload, graph.annotations().network, !quick)) {
    try {
      if (neighbour != workload) all.push_back({neighbour, count_kernels(load_workload(neighbour), is_real)});
    } catch (const InputError&) {
      continue;  // the workload does not come in that size
    }
    for (KernelUse& use : all.back().kernels) use.is_power_sample &= all.size() == 1;
  }
  return all;
}

void require_kernels(const CampaignWorkload& workload, std::string_view kind) {
  if (workload.kernels.empty())
    reject("{}: no task of it has {} with a shape, so there is nothing real to time", workload.workload, kind);
}

std::string gpu_list_of(const std::vector<CampaignWorkload>& workloads) {
  std::vector<KernelUse> kernels;
  for (const CampaignWorkload& workload : workloads)
    kernels.insert(kernels.end(), workload.kernels.begin(), workload.kernels.end());
  return gpu_kernel_list(kernels);
}

int measure_operators(const CalibrationRequest& request, const std::vector<CampaignWorkload>& workloads,
                      const std::string& device, const std::string& log_path) {
  std::vector<std::string> flags;
  if (!device.empty()) flags = {"--device", device};
  if (request.quick) flags.emplace_back("--quick");
  return measure_with_pytorch(gpu_list_of(workloads), log_path, flags);
}

int measure_linear_algebra(const CalibrationRequest& request, const std::vector<CampaignWorkload>& workloads,
                           const std::string& log_path) {
  if (!Child::has_helper(kGpuProgram)) return kCannotStart;
  const ScratchFolder scratch;
  const std::string list_path = scratch.path() + "/kernels";
  write_scratch_file(list_path, gpu_list_of(workloads));
  std::vector<std::string> arguments{std::filesystem::absolute(list_path), std::filesystem::absolute(log_path)};
  if (request.quick) arguments.emplace_back("--quick");
  const int status = Child::run_program(kGpuProgram, arguments);
  if (status != 0 && status != kNoGpu && status != kCannotStart)
    throw SimulationError("measuring the GPUs failed; --only cpu goes without them");
  return status;
}

// Returns the logs, which are none if the machine has no GPU.
std::vector<std::string> measure_gpus(const CalibrationRequest& request,
                                      const std::vector<CampaignWorkload>& workloads) {
  std::vector<std::string> logs{request.output_path + ".gpu-samples"};
  const int status = measure_linear_algebra(request, workloads, logs.back());
  if (status != 0) logs.pop_back();
  const bool has_operators = std::ranges::any_of(
      workloads.front().kernels, [](const KernelUse& use) { return has_pytorch_kernel(use.operation); });
  if (has_operators && status != kNoGpu) {
    const int own_status =
        measure_operators(request, workloads, "gpu", logs.emplace_back(request.output_path + ".pytorch-samples"));
    if (status == 0 || request.only == "gpu") require_measured(own_status);
    if (own_status != 0) logs.pop_back();
  }
  if (logs.empty() && request.only == "gpu") {
    if (!Child::has_helper(kGpuProgram)) reject("{} is not built, which takes the CUDA toolkit", kGpuProgram);
    reject("--only gpu: this machine has no GPU that can be used");
  }
  return logs;
}

std::vector<std::string> measure_machine(const CalibrationRequest& request,
                                         const std::vector<CampaignWorkload>& workloads, const PlatformDraft& draft) {
  std::string topology;
  if (request.only != "gpu") {
    Samples machine;
    machine.add_lines(topology = run_meter("topology"), "the topology");
    draft.check_hardware("cpu", machine.note("cpu hardware"));
  }
  std::vector<std::string> logs = request.only == "cpu" ? std::vector<std::string>() : measure_gpus(request, workloads);
  if (request.only == "gpu") return logs;
  std::vector<CampaignWorkload> native = workloads;
  for (CampaignWorkload& workload : native)
    std::erase_if(workload.kernels, [](const KernelUse& use) { return !has_native_kernel(use.operation); });
  const bool is_native =
      !native.front().kernels.empty() && std::ranges::all_of(native.front().kernels, [](const KernelUse& use) {
        return use.operation.precision <= Precision::fp32;
      });
  if (!is_native && logs.empty())
    reject("{}: dagcast has no CPU kernels of its own for it in this precision; add --runtime pytorch",
           request.workload);
  if (is_native)
    run_cpu_campaign({native, request.quick, draft.needs_machine_figures(request.quick)}, topology,
                     logs.emplace_back(request.output_path + ".cpu-samples"));
  return logs;
}

void warn_of_unmeasured(const CampaignWorkload& workload, const std::string& group, Samples& samples) {
  std::vector<std::string> missing;
  for (const KernelUse& use : workload.kernels) {
    if (!samples.series.contains(group + " time_s " + kernel_key(use.operation)))
      missing.push_back(kernel_key(use.operation));
  }
  if (missing.empty() || samples.note(group + " hardware").empty()) return;
  samples.warnings.push_back(fmt::format(
      "the {} has no real kernel for {} of the workload's {} shapes, such as {}; their costs will be estimates", group,
      missing.size(), workload.kernels.size(), missing.front()));
}

}  // namespace

CalibrationReport calibrate(const CalibrationRequest& request) {
  if (!request.only.empty() && request.only != "cpu" && request.only != "gpu")
    reject("--only: {}", unknown_name("kind", request.only, {"cpu", "gpu"}));
  check_saved_name(request.output_path, false);
  std::vector<std::string> inputs = request.sample_paths;
  inputs.push_back(request.workload);
  // It adds to the file, which loses nothing.
  Outputs(inputs, true).claim("--out", request.output_path);
  const FileLock lock(request.output_path + ".lock",
                      request.output_path + ": another calibration is writing that file");
  const PlatformDraft draft(request.output_path);
  Samples samples;
  for (const std::string& path : request.sample_paths) samples.add_file(path);
  if (!request.sample_paths.empty()) {
    return with_place([&] { return join(request.sample_paths); },
                      [&] { return PlatformDraft(request.output_path).add_and_write(samples, request); });
  }

  const std::vector<CampaignWorkload> workloads =
      census(request.workload, request.quick, request.through_pytorch ? has_pytorch_kernel : has_gpu_kernel);
  require_kernels(workloads.front(), request.through_pytorch ? "a network's kernel" : "a built-in kernel");
  std::vector<std::string> logs{request.output_path + ".pytorch-samples"};
  if (request.through_pytorch) {
    require_measured(measure_operators(request, workloads, request.only, logs.front()));
  } else {
    logs = measure_machine(request, workloads, draft);
  }
  for (const std::string& log : logs) samples.add_file(log);
  for (const char* group : {"cpu", "gpu"}) warn_of_unmeasured(workloads.front(), group, samples);
  // Read again, since the file may have been edited during the measurements.
  CalibrationReport report = PlatformDraft(request.output_path).add_and_write(samples, request);
  for (const std::string& log : logs) std::filesystem::remove(log);
  return report;
}

std::string list_gpu_kernels(const std::string& workload, bool quick) {
  const std::vector<CampaignWorkload> workloads = census(workload, quick, has_gpu_kernel);
  require_kernels(workloads.front(), "a built-in kernel");
  return gpu_list_of(workloads);
}

}  // namespace dagcast
