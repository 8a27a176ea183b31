#include <fmt/core.h>

#include <algorithm>

#include "calibrate/validation.hpp"
#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "core/units.hpp"

namespace dagcast {

namespace {

Row compared(const std::string& name, std::optional<double> predicted, std::optional<double> measured,
             std::string (*format)(double)) {
  return {name, predicted ? format(*predicted) : "unknown", measured ? format(*measured) : "not measured",
          predicted && measured > 0 ? fmt::format("{:+.1f}%", 100 * (*predicted / *measured - 1)) : ""};
}

std::vector<Row> compared_figures(const Validation& result) {
  if (result.scheduler.empty()) {
    return {compared("step time", result.predicted_s, result.measured_s, format_seconds),
            compared("peak memory", result.predicted_peak_bytes, result.measured_peak_bytes,
                     [](double bytes) { return format_bytes(static_cast<Bytes>(bytes)); }),
            compared("step energy", result.predicted_energy_j, result.measured_energy_j, format_joules)};
  }
  return {compared("makespan", result.predicted_s, result.measured_s, format_seconds),
          compared("executing, all workers", result.predicted_executing_s, result.measured_executing_s, format_seconds),
          compared("overhead, all workers", result.predicted_overhead_s, result.measured_overhead_s, format_seconds)};
}

}  // namespace

void validate_command(const RunRequest& request, const RealRuns& real, bool as_json) {
  if (real.only_lists) {
    fmt::print("{}", describe_step(request.workload));
    return;
  }
  const Validation result =
      request.scheduler.empty() ? validate_step(request, real.count, real.samples_path) : validate(request, real.count);
  print_warnings(result.warnings);
  if (as_json) {
    fmt::print("{}\n", to_json(result));
    return;
  }
  const auto [fastest_s, slowest_s] = std::ranges::minmax(result.measured_runs_s);
  print_table(
      {{"platform",
        fmt::format("{}, {} workers", describe_platform(result.platform, result.overrides), result.workers)},
       {"workload", result.workload},
       {"scheduler", result.scheduler.empty() ? "none: PyTorch runs the step" : result.scheduler},
       {"kernel costs", describe_costs(result.cost_share)},
       {"real runs", fmt::format("{}, from {} to {}; their middle half spans {}", result.measured_runs_s.size(),
                                 format_seconds(fastest_s), format_seconds(slowest_s), format_share(result.spread, 1))},
       {}},
      2);
  std::vector<Row> rows = compared_figures(result);
  rows.insert(rows.begin(), {"", "predicted", "measured", "error"});
  print_table(rows, 1);
}

}  // namespace dagcast
