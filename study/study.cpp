#include "study/study.hpp"

#include <array>
#include <filesystem>
#include <numeric>

#include "core/options.hpp"
#include "core/registry.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "platforms/files/presets.hpp"
#include "platforms/files/runtime_file.hpp"
#include "sim/results/worker_sums.hpp"

namespace dagcast {
namespace {

std::vector<std::size_t> factors_below(std::size_t end) {
  std::vector<std::size_t> factors(end);
  std::iota(factors.begin(), factors.end(), 0);
  return factors;
}

bool has_program_order(const std::string& runtime, const std::filesystem::path& folder) {
  try {
    const Tree block =
        load_runtime(find_named(built_in_runtimes(), runtime) != nullptr ? runtime : (folder / runtime).string());
    return read_runtime_settings(Field(block)).program_order;
  } catch (const InputError&) {
    return false;  // its runs name the fault, with its place
  }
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
  if (const std::optional<std::string>& runtime = level(run / runs, scheduler_factor()).own_runtime) {
    request.runtime = *runtime;
    request.scheduler = request.eviction = "";
    // Those are choices among the task runtimes.
    if (!has_own_runtime(0)) request.engine = "simgrid";
    std::erase_if(request.overrides, [](const std::string& change) { return change.starts_with("runtime="); });
  }
  return request;
}

std::size_t Study::original(std::size_t configuration) const {
  if (!has_own_runtime(configuration)) return configuration;
  for (std::size_t factor = kFirstVaried; factor < factors.size(); ++factor) {
    const bool is_replaced =
        factors[factor].is_runtime || factor == eviction_factor() || (factor == engine_factor() && !has_own_runtime(0));
    if (is_replaced) configuration -= level_index(configuration, factor) * stride(factor);
  }
  return configuration;
}

bool Study::share_scenario(std::size_t configuration, std::size_t other) const {
  return configuration / configurations_per_scenario() == other / configurations_per_scenario() &&
         level(configuration, scheduler_factor()).own_runtime == level(other, scheduler_factor()).own_runtime;
}

void seat_contenders(Study& study, const std::string& folder) {
  std::vector<Level>& contenders = study.factors[study.scheduler_factor()].levels;
  Factor& runtimes = study.factors[Study::kFirstVaried];
  const bool has_schedulers = !contenders.empty();
  if (!runtimes.is_runtime) {
    if (!has_schedulers)
      contenders.push_back({std::string(kPytorchRuntime), study.factors[Study::kWorkload].levels.front().place, ""});
  } else {
    std::erase_if(runtimes.levels, [&](const Level& level) {
      // Without a scheduler, the run of any other says what is missing.
      if (has_schedulers && !has_program_order(level.text, folder)) return false;
      contenders.push_back({level.text, level.place, level.text});
      return true;
    });
    if (runtimes.levels.empty()) study.factors.erase(study.factors.begin() + Study::kFirstVaried);
  }
  const Level& eviction = study.factors[study.eviction_factor()].levels.front();
  if (!has_schedulers && !eviction.text.empty())
    reject("{}an eviction policy needs a scheduler", eviction.place.empty() ? "--eviction: " : eviction.place + ": ");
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
  if (factors.back().levels.size() == 1 || has_own_runtime(configuration)) return scheduler;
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
  seat_contenders(study);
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
  if (std::optional<TrainingResult>& training = result.training; training && training->simulated_ranks > 0) {
    const std::size_t like_ranks = training->ranks.size() / training->simulated_ranks;
    std::erase_if(training->ranks, [&](const RankResult& rank) { return rank.rank % like_ranks != 0; });
  }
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
