#include "study/sweep/grid_check.hpp"

#include <map>
#include <set>

#include "core/graph/graph_builder.hpp"
#include "core/io/files.hpp"
#include "core/options.hpp"
#include "core/registry.hpp"
#include "importers/load.hpp"
#include "importers/load_scenario.hpp"
#include "platforms/files/runtime_file.hpp"
#include "sim/engine.hpp"
#include "study/batch.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

std::string hint_for_path(const std::string& source) {
  const std::string name = parse_spec(source).name;
  const bool is_lost = name.find_first_of("./") != std::string::npos && !name.starts_with('/') && !path_exists(name);
  return is_lost ? " (a path starts from the study file's folder)" : "";
}

std::string hint_for_option(const std::string& path, const std::string& workload) {
  const WorkloadInfo* generator = find_named(workloads(), parse_spec(workload).name);
  if (generator == nullptr || find_named(generator->options, path) == nullptr) return "";
  return fmt::format(" (for the workload's option, write {}{})", kWorkloadPrefix, path);
}

// The reader blames a value from outside the platform's file on "--set PATH=VALUE".
// A recorded machine needs its graph; until there is one, it gives nothing.
std::optional<Platform> check_platform(const Study& study, std::size_t configuration, const RunRequest& request,
                                       const TaskGraph* graph) {
  try {
    if (!request.runtime.empty()) {
      const Tree block = load_runtime(request.runtime);
      read_runtime_settings(Field(block));
    }
  } catch (const InputError& error) {
    reject(
        "{}: {}{}",
        study
            .level(configuration, study.has_own_runtime(configuration) ? study.scheduler_factor() : Study::kFirstVaried)
            .place,
        error.what(), hint_for_path(request.runtime));
  }
  try {
    if (graph == nullptr) return load_named_platform(request);
    return recorded_platform(*graph, request.workload, request.overrides, request.runtime);
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    std::vector<Level> changes = study.overrides;
    for (std::size_t factor = Study::kFirstVaried; factor < study.engine_factor(); ++factor) {
      const Level& level = study.level(configuration, factor);
      changes.push_back({study.factors[factor].name + "=" + level.text, level.place});
    }
    for (const Level& change : changes) {
      const std::string opening = "--set " + change.text + ": ";
      if (!message.starts_with(opening)) continue;
      reject("{}: on {}: {}{}", change.place, request.platform, message.substr(opening.size()),
             hint_for_option(change.text.substr(0, change.text.find('=')), request.workload));
    }
    reject("{}: {}{}{}", study.level(configuration, Study::kPlatform).place, message, hint_for_path(request.platform),
           request.overrides.empty() ? "" : " (with " + join(request.overrides) + ")");
  }
}

TaskGraph check_workload(const Study& study, std::size_t configuration, const RunRequest& request,
                         const std::optional<Platform>& platform) {
  try {
    return load_workload_for(request, platform);
  } catch (const InputError& error) {
    const Level& workload = study.level(configuration, Study::kWorkload);
    reject("{}: {}{}{}", workload.place, workload.text == request.workload ? "" : "as " + request.workload + ": ",
           error.what(), hint_for_path(request.workload));
  }
}

// The scheduler goes first and alone, so that each complaint gets the right place.
void check_policy(const Study& study, std::size_t configuration, const Scenario& scenario) {
  RunRequest request = study.request(configuration * study.runs);
  const std::string eviction = std::exchange(request.eviction, "");
  const auto check = [&](std::size_t factor) {
    with_place([&] { return study.level(configuration, factor).place; }, [&] { check_request(scenario, request); });
  };
  check(study.scheduler_factor());
  request.eviction = eviction;
  check(study.eviction_factor());
}

// A misfit is a SimulationError.
RunResult check_scenario(const Study& study, const std::vector<std::size_t>& runs) {
  const std::size_t first = runs.front() / study.runs;
  const RunRequest request = study.request(runs.front());
  std::optional<Platform> named = check_platform(study, first, request, nullptr);
  TaskGraph graph = check_workload(study, first, request, named);
  Platform platform = named ? std::move(*named) : check_platform(study, first, request, &graph).value();
  with_place([&] { return study.level(first, study.scheduler_factor()).place; },
             [&] { check_choice_of_runtime(request, platform, graph); });
  std::optional<Scenario> scenario;
  try {
    scenario.emplace(std::move(platform), std::move(graph));
  } catch (const InputError& error) {
    throw SimulationError(error.what());
  }
  for (std::size_t configuration = first; configuration <= runs.back() / study.runs; ++configuration)
    check_policy(study, configuration, *scenario);
  return {.tasks = scenario->graph.task_count()};
}

// A policy reads the values of its options only as it starts, so each is started once, on no tasks.
void try_policies(const Study& study, std::size_t first_configuration, ProcessPool& pool) {
  for (std::size_t offset = 0; offset < study.configurations_per_scenario(); ++offset) {
    const std::size_t configuration = first_configuration + offset;
    const RunRequest request = study.request(configuration * study.runs);
    if (request.engine != "simgrid" || study.has_own_runtime(configuration)) continue;
    const auto start = [&] {
      Platform platform = load_unless_recorded(request.platform, request.workload, request.overrides, request.runtime)
                              .value_or(Platform{.groups = {{"cpu"}}});
      return run_in_this_process(Scenario(std::move(platform), GraphBuilder().build()), request);
    };
    pool.start(start, [&study, configuration](const ProcessPool::Outcome& outcome) {
      try {
        with_place([&] { return study.level(configuration, study.scheduler_factor()).place; }, outcome);
      } catch (const SimulationError&) {
        return;  // its runs will tell
      }
    });
  }
  pool.finish();
}

// Of a long list, only the ends.
std::vector<std::size_t> along(const Study& study, std::size_t configuration, std::size_t factor) {
  constexpr std::size_t kMostLevelsTried = 32;
  const std::size_t count = study.factors[factor].levels.size();
  std::vector<std::size_t> configurations;
  for (std::size_t index = 0; index<count; index += count> kMostLevelsTried ? count - 1 : 1)
    configurations.push_back(study.with_level(configuration, factor, index));
  return configurations;
}

void try_policies_and_options(const Study& study, std::size_t first_configuration, ProcessPool& pool) {
  std::set<std::size_t> firsts{first_configuration};
  for (std::size_t factor = Study::kFirstVaried; factor < study.engine_factor(); ++factor) {
    if (study.factors[factor].is_policy_option())
      std::ranges::copy(along(study, first_configuration, factor), std::inserter(firsts, firsts.end()));
  }
  for (const std::size_t first : firsts) try_policies(study, first, pool);
}

// The runs, which are in order, in groups that share a platform and a workload.
std::vector<std::vector<std::size_t>> split_by_scenario(const Study& study, const std::vector<std::size_t>& runs) {
  std::vector<std::vector<std::size_t>> groups;
  for (const std::size_t run : runs) {
    if (groups.empty() || !study.share_scenario(groups.back().front() / study.runs, run / study.runs))
      groups.emplace_back();
    groups.back().push_back(run);
  }
  return groups;
}

}  // namespace

void check_platforms_and_policies(const Study& study, unsigned jobs) {
  for (const std::size_t first : along(study, 0, Study::kPlatform)) {
    for (std::size_t factor = Study::kFirstVaried; factor <= study.scheduler_factor(); ++factor) {
      if (study.factors[factor].is_workload_option()) continue;
      for (const std::size_t configuration : along(study, first, factor))
        check_platform(study, configuration, study.request(configuration * study.runs), nullptr);
    }
  }
  ProcessPool pool(jobs);
  try_policies_and_options(study, 0, pool);
}

std::uint64_t check_grid(const Study& study, const std::vector<std::size_t>& runs, unsigned jobs,
                         const Listener& listener) {
  const std::vector<std::vector<std::size_t>> scenarios = split_by_scenario(study, runs);
  std::uint64_t tasks = 0;
  std::map<std::size_t, std::string> misfits;  // by configuration
  std::set<std::size_t> fits;
  ProcessPool pool(jobs);
  for (const std::vector<std::size_t>& own : scenarios) {
    pool.start([&] { return check_scenario(study, own); },
               [&](const ProcessPool::Outcome& outcome) {
                 const std::size_t configuration = own.front() / study.runs;
                 try {
                   tasks += outcome().tasks * own.size();
                   fits.insert(configuration - configuration % study.configurations_per_scenario());
                 } catch (const SimulationError& error) {
                   misfits[configuration] = error.what();
                 }
               });
  }
  pool.finish();
  if (!fits.empty()) try_policies_and_options(study, *fits.begin(), pool);
  if (misfits.empty()) return tasks;

  const auto& [configuration, cause] = *misfits.begin();
  const RunRequest request = study.request(configuration * study.runs);
  const std::string text = fmt::format("{} on {}{}{}: {}", request.workload, request.platform,
                                       request.overrides.empty() ? "" : " with ", join(request.overrides), cause);
  if (fits.empty() && runs.size() == study.run_count() && !study.has_own_runtime(configuration))
    reject("{}: {}", study.level(configuration, Study::kWorkload).place, text);
  listener.note(fmt::format(
      "warning: {} of the platform and workload pairs cannot run, and their runs will fail. The first is {}",
      misfits.size(), text));
  return tasks;
}

}  // namespace dagcast
