#include "calibrate/calibration.hpp"

#include <filesystem>

#include "calibrate/cpu_campaign.hpp"
#include "calibrate/kernel_key.hpp"
#include "calibrate/meter_client.hpp"
#include "calibrate/platform_draft.hpp"
#include "calibrate/portable/gpu_exit_status.hpp"
#include "core/io/files.hpp"
#include "core/io/outputs.hpp"
#include "core/io/scratch_folder.hpp"
#include "importers/load.hpp"
#include "importers/save.hpp"
#include "sim/hosting/child.hpp"

namespace dagcast {
namespace {

constexpr const char* kGpuProgram = "dagcast-measure-gpu";
// What the loader exits with when a library is missing.
constexpr int kCannotStart = 127;

std::vector<CampaignWorkload> census(const std::string& workload, bool quick) {
  std::vector<CampaignWorkload> all{{workload, count_kernels(load_workload(workload))}};
  if (all.front().kernels.empty()) {
    reject("{}: no task of it has a built-in kernel with a shape, so there is nothing real to time", workload);
  }
  for (const std::string& neighbour : workload_and_neighbours(workload, !quick)) {
    if (neighbour == workload) continue;
    all.push_back({neighbour, count_kernels(load_workload(neighbour))});
    for (KernelUse& use : all.back().kernels) use.is_power_sample = false;
  }
  return all;
}

std::string gpu_list_of(const std::vector<CampaignWorkload>& workloads) {
  std::vector<KernelUse> kernels;
  for (const CampaignWorkload& workload : workloads)
    kernels.insert(kernels.end(), workload.kernels.begin(), workload.kernels.end());
  return gpu_kernel_list(kernels);
}

// False if the machine has none.
bool measure_gpus(const CalibrationRequest& request, const std::vector<CampaignWorkload>& workloads,
                  const std::string& log_path) {
  if (!Child::has_helper(kGpuProgram)) {
    if (request.only == "gpu") reject("{} is not built, which takes the CUDA toolkit and cuDNN", kGpuProgram);
    return false;
  }
  const ScratchFolder scratch;
  const std::string list_path = scratch.path() + "/kernels";
  write_scratch_file(list_path, gpu_list_of(workloads));
  std::vector<std::string> arguments{std::filesystem::absolute(list_path), std::filesystem::absolute(log_path)};
  if (request.quick) arguments.emplace_back("--quick");
  const int status = Child::run_program(kGpuProgram, arguments);
  if (status == 0) return true;
  if (status != kNoGpu && status != kCannotStart)
    throw SimulationError("measuring the GPUs failed; --only cpu goes without them");
  if (request.only == "gpu") reject("--only gpu: this machine has no GPU that can be used");
  return false;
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

  const CpuCampaign campaign{census(request.workload, request.quick), request.quick,
                             draft.needs_machine_figures(request.quick)};
  std::string topology;
  if (request.only != "gpu") {
    samples.add_lines(topology = run_meter("topology"), "the topology");
    draft.check_hardware("cpu", samples.note("cpu hardware"));
  }
  std::vector<std::string> logs;
  if (const std::string log = request.output_path + ".gpu-samples";
      request.only != "cpu" && measure_gpus(request, campaign.workloads, log))
    logs.push_back(log);
  if (request.only != "gpu")
    run_cpu_campaign(campaign, topology, logs.emplace_back(request.output_path + ".cpu-samples"));

  for (const std::string& log : logs) samples.add_file(log);
  for (const char* group : {"cpu", "gpu"}) warn_of_unmeasured(campaign.workloads.front(), group, samples);
  // Read again, since the file may have been edited during the measurements.
  CalibrationReport report = PlatformDraft(request.output_path).add_and_write(samples, request);
  for (const std::string& log : logs) std::filesystem::remove(log);
  return report;
}

std::string list_gpu_kernels(const std::string& workload, bool quick) { return gpu_list_of(census(workload, quick)); }

}  // namespace dagcast
