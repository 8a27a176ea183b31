#include "study/study.hpp"

#include <filesystem>
#include <numeric>

#include "core/options.hpp"
#include "core/registry.hpp"
#include "core/text.hpp"
#include "platforms/files/presets.hpp"
#include "platforms/files/runtime_file.hpp"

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
  for (factor = factors[factor].leader.value_or(factor) + 1; factor < factors.size(); ++factor)
    product *= factors[factor].leader ? 1 : factors[factor].levels.size();
  return product;
}

std::vector<std::size_t> Study::batch_factors() const {
  std::vector<std::size_t> chosen{kWorkload};
  for (std::size_t factor = 0; factor < factors.size(); ++factor) {
    const std::string& name = factors[factor].name;
    if (name == "workload.batch" || name == "workload.samples") chosen.push_back(factor);
  }
  return chosen;
}

std::vector<std::size_t> Study::axis(std::size_t factor) const {
  const std::size_t first = factors[factor].leader.value_or(factor);
  std::vector<std::size_t> members{first};
  for (std::size_t other = first + 1; other < factors.size(); ++other) {
    if (factors[other].leader == first) members.push_back(other);
  }
  return members;
}

std::string Study::axis_name(std::size_t factor) const {
  std::vector<std::string> names;
  for (const std::size_t member : axis(factor)) names.push_back(factors[member].name);
  return join(names, " and ");
}

std::string Study::axis_text(std::size_t factor, std::size_t index) const {
  std::vector<std::string> texts;
  for (const std::size_t member : axis(factor)) texts.push_back(factors[member].levels[index].text);
  return join(texts, " and ");
}

bool Study::ignores(std::size_t configuration, std::size_t factor) const {
  const Factor& own = factors[factor];
  if (!own.is_policy_option()) return false;
  if (has_own_runtime(configuration)) return true;
  const std::size_t policy = own.name.starts_with(kSchedulerPrefix) ? scheduler_factor() : eviction_factor();
  return !own.takers[level_index(configuration, policy)];
}

RunSet Study::run_set() const {
  return {configuration_count(), [this](std::size_t configuration) { return request(configuration * runs); }, runs,
          first_seed, timeout_s};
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
  for (std::size_t factor = kFirstVaried; factor < engine_factor(); ++factor) {
    const Factor& own = factors[factor];
    const std::string assignment = own.name + "=" + text(factor);
    const std::string option = assignment.substr(assignment.find('.') + 1);
    if (own.is_workload_option()) {
      add_options(request.workload, own.name == kPlanPath ? text(factor) : option);
    } else if (own.is_policy_option()) {
      if (!ignores(run / runs, factor))
        add_options(own.name.starts_with(kSchedulerPrefix) ? request.scheduler : request.eviction, option);
    } else if (own.is_runtime) {
      request.runtime = text(factor);
    } else {
      request.overrides.push_back(assignment);
    }
  }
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
  const bool is_runtime = has_own_runtime(configuration);
  for (std::size_t factor = kFirstVaried; factor < factors.size(); ++factor) {
    const bool is_replaced =
        factors[factor].is_runtime || factor == eviction_factor() || (factor == engine_factor() && !has_own_runtime(0));
    const auto is_ignored = [&](std::size_t member) { return ignores(configuration, member); };
    if ((is_runtime && is_replaced) || (is_ignored(factor) && std::ranges::all_of(axis(factor), is_ignored)))
      configuration = with_level(configuration, factor, 0);
  }
  return configuration;
}

bool Study::share_scenario(std::size_t configuration, std::size_t other) const {
  return configuration / configurations_per_scenario() == other / configurations_per_scenario() &&
         level(configuration, scheduler_factor()).own_runtime == level(other, scheduler_factor()).own_runtime;
}

void add_options(std::string& spec, const std::string& options) {
  if (!options.empty()) spec += (parse_spec(spec).name == spec ? ":" : ",") + options;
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
    const bool speaks_for_itself =
        factor < kFirstVaried || factor == scheduler_factor() || factors[factor].name == kPlanPath;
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

}  // namespace dagcast
