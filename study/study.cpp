#include "study/study.hpp"

#include <array>
#include <numeric>

#include "core/options.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "sim/results/worker_sums.hpp"

namespace dagcast {
namespace {

std::vector<std::size_t> factors_below(std::size_t end) {
  std::vector<std::size_t> factors(end);
  std::iota(factors.begin(), factors.end(), 0);
  return factors;
}

}  // namespace

std::size_t Study::stride(std::size_t factor) const {
  std::size_t product = 1;
  while (++factor < factors.size()) product *= factors[factor].levels.size();
  return product;
}

RunRequest Study::request(std::size_t run) const {
  const auto text = [&](std::size_t factor) { return level(run / runs, factor).text; };
  RunRequest request{.platform = text(kPlatform),
                     .workload = text(kWorkload),
                     .scheduler = text(scheduler_factor()),
                     .eviction = text(eviction_factor()),
                     .engine = text(engine_factor()),
                     .noise = noise,
                     .seed = first_seed + run % runs};
  for (const Level& fixed : overrides) request.overrides.push_back(fixed.text);
  std::vector<std::string> options;
  for (std::size_t factor = kFirstVaried; factor < engine_factor(); ++factor) {
    const std::string assignment = factors[factor].name + "=" + text(factor);
    if (factors[factor].is_workload_option()) {
      options.push_back(assignment.substr(kWorkloadPrefix.size()));
    } else if (factors[factor].is_runtime) {
      request.runtime = text(factor);
    } else {
      request.overrides.push_back(assignment);
    }
  }
  if (!options.empty())
    request.workload += (parse_spec(request.workload).name == request.workload ? ":" : ",") + join(options, ",");
  return request;
}

std::string Study::label(std::size_t configuration, const std::vector<std::size_t>& chosen) const {
  std::vector<std::string> parts;
  for (const std::size_t factor : chosen) {
    if (factors[factor].levels.size() == 1) continue;
    const bool speaks_for_itself = factor < kFirstVaried || factor == scheduler_factor();
    parts.push_back((speaks_for_itself ? "" : factors[factor].name + "=") + level(configuration, factor).text);
  }
  return join(parts);
}

std::string Study::label(std::size_t configuration) const {
  const std::string setting = setting_label(configuration);
  return setting + (setting.empty() ? "" : ", ") + policy_label(configuration);
}

std::string Study::setting_label(std::size_t configuration) const {
  return label(configuration, factors_below(scheduler_factor()));
}

std::string Study::policy_label(std::size_t configuration) const {
  const std::string& scheduler = level(configuration, scheduler_factor()).text;
  if (factors.back().levels.size() == 1) return scheduler;
  return scheduler + " with " + level(configuration, eviction_factor()).text;
}

Study study_of(const RunRequest& common, const std::vector<std::string>& schedulers, std::size_t runs,
               const std::vector<std::string>& runtimes) {
  Study study{.title = common.workload + " on " + common.platform,
              .factors = {{"platform", {{common.platform}}},
                          {"workload", {{common.workload}}},
                          {"engine", {{common.engine}}},
                          {"scheduler", {}},
                          {"eviction", {{common.eviction}}}},
              .noise = common.noise,
              .first_seed = common.seed,
              .runs = runs};
  for (const std::string& scheduler : schedulers) study.factors[study.scheduler_factor()].levels.push_back({scheduler});
  Factor runtime{.name = "runtime", .is_runtime = true};
  for (const std::string& name : runtimes) runtime.levels.push_back({name});
  if (runtimes.empty() && !common.runtime.empty()) runtime.levels.push_back({common.runtime});
  if (!runtime.levels.empty()) study.factors.insert(study.factors.begin() + Study::kFirstVaried, runtime);
  for (const std::string& assignment : common.overrides) study.overrides.push_back({assignment});
  return study;
}

std::string_view name_of(RunStatus status) {
  constexpr std::array kNames{"missing", "failed", "timeout", "ok"};
  return kNames.at(static_cast<std::size_t>(status));
}

RunRecord record_of(RunResult result) {
  // Devices without a rank would thin out the shares of those that have one.
  for (WorkerResult& worker : result.workers) {
    if (result.bypasses_scheduler() && worker.kind != "cpu" && worker.tasks == 0) worker.group += " (unused)";
  }
  result.workers = sums_by_group(result.workers);
  result.memories = {};
  return {RunStatus::ok, "", std::move(result)};
}

std::optional<double> in_si_units(std::string_view text) {
  const auto parse_size = [](std::string_view size) { return static_cast<double>(parse_bytes(size)); };
  for (const auto parser : {parse_number, +parse_size, parse_seconds, parse_bytes_per_second, parse_flops_per_second,
                            parse_flops, parse_watts, parse_hertz, parse_percentage}) {
    try {
      return parser(text);
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace dagcast
