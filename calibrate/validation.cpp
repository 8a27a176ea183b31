#include "calibrate/validation.hpp"

#include <algorithm>

#include "calibrate/fitting/robust_statistics.hpp"
#include "calibrate/meter_client.hpp"
#include "calibrate/portable/progress.hpp"
#include "calibrate/samples.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "importers/load.hpp"
#include "sim/json.hpp"
#include "sim/results/worker_sums.hpp"
#include "sim/simulate.hpp"

namespace dagcast {

DAGCAST_JSON_TO(Validation, platform, workload, scheduler, overrides, workers, predicted_s, measured_s, error, spread,
                measured_runs_s, predicted_executing_s, measured_executing_s, predicted_overhead_s, measured_overhead_s,
                predicted_peak_bytes, measured_peak_bytes, predicted_energy_j, measured_energy_j, cost_share, warnings)

namespace {

struct Figures {
  std::vector<double> makespans_s;
  std::vector<double> executing_s;
  std::vector<double> overhead_s;

  void add(const RunResult& result) {
    const WorkerResult sum = sum_of(result.workers);
    makespans_s.push_back(result.makespan_s);
    executing_s.push_back(sum.executing_s);
    overhead_s.push_back(sum.overhead_s);
  }
};

std::vector<std::string> fit_to_this_machine(RunRequest& request) {
  const Platform platform = load_platform(request.platform, request.overrides, request.runtime);
  Samples machine;
  machine.add_lines(run_meter("topology"), "the topology");
  const std::pair<std::string, std::string> own{"cpu hardware", machine.note("cpu hardware")};
  std::vector<std::string> warnings;
  if (std::ranges::find(platform.sources, own) == platform.sources.end()) {
    warnings.push_back(fmt::format("{} was not calibrated on this hardware ({})", request.platform, own.second));
  }
  for (const DeviceGroup& group : platform.groups) {
    if (group.kind == DeviceKind::cpu || group.count == 0) continue;
    request.overrides.push_back(fmt::format("devices.{}.count=0", group.name));
    warnings.push_back(
        fmt::format("real runs use CPU workers only, so the prediction leaves out group {} too", quote(group.name)));
  }
  return warnings;
}

}  // namespace

void add_real_runs(Validation& validation, const std::vector<double>& times_s) {
  validation.measured_s = quantile(times_s, 0.5);
  if (validation.measured_s == 0) reject("{}: there is no task to run", validation.workload);
  validation.error = validation.predicted_s / validation.measured_s - 1;
  validation.spread = (quantile(times_s, 0.75) - quantile(times_s, 0.25)) / validation.measured_s;
  validation.measured_runs_s = times_s;
}

Validation validate(RunRequest request, unsigned runs) {
  const std::vector<std::string> warnings = fit_to_this_machine(request);
  request.noise = "measured";
  Figures predicted;
  Figures measured;
  RunResult prediction;
  Progress progress(runs);
  for (unsigned run = 0; run < runs; ++run, ++request.seed) {
    progress.start(fmt::format("run {} of {}", run + 1, runs), 1);
    request.engine = "simgrid";
    predicted.add(prediction = simulate(request));
    request.engine = "native";
    measured.add(simulate(request));
  }

  Validation result{request.platform, request.workload, request.scheduler, request.overrides,
                    prediction.workers.size()};
  result.predicted_s = mean(predicted.makespans_s);
  add_real_runs(result, measured.makespans_s);
  result.predicted_executing_s = mean(predicted.executing_s);
  result.measured_executing_s = quantile(measured.executing_s, 0.5);
  result.predicted_overhead_s = mean(predicted.overhead_s);
  result.measured_overhead_s = quantile(measured.overhead_s, 0.5);
  result.cost_share = prediction.cost_share;
  result.warnings = prediction.warnings;
  result.warnings.insert(result.warnings.end(), warnings.begin(), warnings.end());
  return result;
}

std::string to_json(const Validation& validation) { return dump_document(validation); }

}  // namespace dagcast
