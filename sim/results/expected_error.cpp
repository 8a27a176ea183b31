#include "sim/results/expected_error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/options.hpp"
#include "core/text.hpp"

namespace dagcast {
namespace {

// How far outside its own runs a campaign still counts as near.
constexpr double kTimeSlack = 3;
constexpr double kGpuSlack = 4;
constexpr double kIdleSlack = 0.1;
// Fewer errors have no 5% at either end.
constexpr std::size_t kFewestErrors = 19;
constexpr double kShareAtEachEnd = 0.05;

/// What decides which campaigns a run is like. bench/errors.py takes the same from a result's JSON.
struct Traits {
  std::string workload;
  std::string scheduler;
  std::string_view machine;
  double gpus = 0;
  double time_s = 0;
  bool is_mostly_measured = false;
  std::string preset = {};
  bool has_power_cap = false;
  double idle_share = 0;  // of the time of the GPUs in use
};

struct Campaign {
  std::string_view name;
  std::string_view workload;
  std::string_view runtime;
  std::vector<std::string_view> schedulers;
  std::string_view machine;
  std::pair<double, double> gpus;
  std::pair<double, double> time_us;
  std::string_view preset;  // empty if most of its kernels were measured, and so any such GPU is like it
  double most_idle_share;
  bool has_power_caps;
  std::uint64_t runs;
  // Real / predicted - 1: all of them, or 40 quantiles, so that no campaign swamps others.
  std::vector<int> errors_per_mille;
};

const std::vector<Campaign>& campaigns() {
  static const std::vector<Campaign> kCampaigns{
#include "sim/results/campaigns.inc"
  };
  return kCampaigns;
}

std::string kind_of_workload(const Scenario& scenario, const RunResult& result) {
  if (result.requests) return "inference";
  const Spec spec = parse_spec(result.workload);
  const bool has_experts = std::ranges::any_of(
      scenario.graph.operations(), [](const Operation& operation) { return operation.kernel.starts_with("experts_"); });
  std::string kind = result.training && result.training->tokens_per_s && !has_experts ? "transformer" : spec.name;
  std::map<std::string, std::string> options{{"offload", "none"}};
  for (const auto& [name, value] : spec.options) options[name] = lower_case(value);
  if (options["precision"] == "fp8") kind += " in fp8";
  return options["offload"] == "none" ? kind : kind + " with offload";
}

// Any other field changes a speed or an overhead that the campaigns had.
bool keeps_speeds(const std::string& change) {
  const std::string path(trim(change.substr(0, change.find('='))));
  constexpr std::array kEndings{
      ".count", ".memory", "power", ".power_cap", ".frequency", ".nodes", ".network.bandwidth", ".tf32_convolutions"};
  return path == "memory" || path == "runtime" ||
         std::ranges::any_of(kEndings, [&](const char* ending) { return path.ends_with(ending); });
}

Traits traits_of(const Scenario& scenario, const RunResult& result) {
  Traits traits{.workload = kind_of_workload(scenario, result),
                .scheduler = result.scheduler.empty() ? "" : parse_spec(result.scheduler).name,
                .time_s = result.training ? result.training->step_s : result.makespan_s,
                .is_mostly_measured = result.cost_share.measured + result.cost_share.interpolated >= 0.5,
                .preset = result.platform};
  traits.has_power_cap = std::ranges::any_of(scenario.machine.groups(),
                                             [](const DeviceGroup& group) { return group.power.cap_w.has_value(); });
  double executing_s = 0;
  bool has_other_workers = false;
  for (const WorkerResult& worker : result.workers) {
    has_other_workers |= worker.kind != "gpu" && worker.tasks > 0;
    if (worker.kind != "gpu" || worker.tasks == 0) continue;
    ++traits.gpus;
    executing_s += worker.executing_s;
  }
  if (executing_s > 0) traits.idle_share = 1 - executing_s / traits.gpus / result.makespan_s;
  traits.machine = traits.gpus == 1 ? "one GPU" : (result.network_bytes > 0 ? "several nodes" : "one node");
  if (has_other_workers || traits.gpus == 0) traits.machine = "other workers";
  return traits;
}

std::vector<std::string> differences(const Campaign& campaign, const Traits& traits, const std::string& runtime) {
  const auto is_outside = [](double value, std::pair<double, double> range, double slack) {
    return value < range.first / slack || value > range.second * slack;
  };
  std::vector<std::string> found;
  const auto note_if = [&](bool differs, const char* what) {
    if (differs) found.emplace_back(what);
  };
  note_if(campaign.workload != traits.workload, "workload");
  note_if(campaign.runtime != runtime, "runtime");
  note_if(std::ranges::count(campaign.schedulers, traits.scheduler) == 0, "scheduler");
  note_if(campaign.machine != traits.machine || is_outside(traits.gpus, campaign.gpus, kGpuSlack), "workers");
  note_if(is_outside(1e6 * traits.time_s, campaign.time_us, kTimeSlack), "length");
  note_if(campaign.preset.empty() ? !traits.is_mostly_measured : campaign.preset != traits.preset, "kernel costs");
  note_if(traits.idle_share > campaign.most_idle_share + kIdleSlack, "idle time");
  note_if(traits.has_power_cap && !campaign.has_power_caps, "power limit");
  return found;
}

// At (n + 1) x share, a further error falls below with just that probability.
double quantile(const std::vector<double>& sorted, double share) {
  const double place =
      std::clamp(static_cast<double>(sorted.size() + 1) * share - 1, 0.0, static_cast<double>(sorted.size() - 1));
  const std::size_t below = std::min(static_cast<std::size_t>(place), sorted.size() - 2);
  return std::lerp(sorted[below], sorted[below + 1], place - static_cast<double>(below));
}

}  // namespace

ExpectedError expected_error(const Scenario& scenario, const RunResult& result) {
  if (result.engine != "simgrid") return {.text = "unknown: the campaigns were predicted on the simgrid engine"};
  if (const auto change = std::ranges::find_if_not(result.overrides, keeps_speeds); change != result.overrides.end())
    return {.text = "unknown: no validated campaign is near a machine with " + *change};
  const Traits traits = traits_of(scenario, result);
  ExpectedError expected;
  std::vector<double> errors;
  std::string_view nearest;
  std::vector<std::string> fewest;
  for (const Campaign& campaign : campaigns()) {
    const std::vector<std::string> found = differences(campaign, traits, result.runtime);
    if (nearest.empty() || found.size() < fewest.size()) std::tie(nearest, fewest) = std::pair(campaign.name, found);
    if (!found.empty()) continue;
    expected.campaigns.emplace_back(campaign.name);
    expected.runs += campaign.runs;
    for (const int error : campaign.errors_per_mille) errors.push_back(error / 1e3);
  }
  if (errors.empty()) {
    constexpr std::size_t kMostDifferencesNamed = 2;
    expected.text = "unknown: no validated campaign is near";
    if (fewest.size() <= kMostDifferencesNamed)
      expected.text += fmt::format("; {} differs in its {}", nearest, join(fewest, " and "));
    return expected;
  }
  if (errors.size() < kFewestErrors)
    return {.text =
                fmt::format("unknown: only {} measured runs are near, of {}", expected.runs, join(expected.campaigns))};
  std::ranges::sort(errors);
  expected.low = quantile(errors, kShareAtEachEnd);
  expected.high = quantile(errors, 1 - kShareAtEachEnd);
  expected.text =
      fmt::format("nine real times in ten were {:+.0f}% to {:+.0f}% from their prediction, in {} runs of {}",
                  100 * *expected.low, 100 * *expected.high, expected.runs, join(expected.campaigns));
  return expected;
}

}  // namespace dagcast
