#include "study/comparison.hpp"

#include <filesystem>

#include "core/io/files.hpp"
#include "core/options.hpp"
#include "core/registry.hpp"
#include "importers/load_scenario.hpp"
#include "sim/engine.hpp"
#include "sim/hosting/plugins.hpp"
#include "study/batch.hpp"
#include "study/findings/explanation.hpp"
#include "study/findings/robustness.hpp"
#include "study/report/report.hpp"
#include "study/study_folder.hpp"
#include "study/sweep/executors.hpp"

namespace dagcast {
namespace {

// "trace.json" becomes "trace.2-lws.json" for the second configuration.
std::string trace_path_for(const std::string& given, const Study& study, std::size_t configuration) {
  if (given.empty() || study.configuration_count() == 1) return given;
  const std::string packing = given.ends_with(".gz") ? ".gz" : "";
  std::filesystem::path path = given.substr(0, given.size() - packing.size());
  const std::string extension = (names_paje_file(path) ? ".paje" : path.extension().string()) + packing;
  return path.replace_extension().string() +
         fmt::format(".{}-{}{}", configuration + 1, parse_spec(study.policy_label(configuration)).name, extension);
}

/// Configurations that one loaded scenario serves.
struct Batch {
  Scenario scenario;
  std::vector<std::size_t> configurations = {};
};

// Seed by seed, so that a scheduler that cannot run is found out early.
std::vector<RunRequest> plan_runs(const ComparisonRequest& request, const Study& study, const Batch& batch) {
  std::vector<RunRequest> runs;
  for (std::size_t run = 0; run < request.runs; ++run) {
    for (const std::size_t configuration : batch.configurations) {
      RunRequest& one = runs.emplace_back(study.request(configuration * study.runs + run));
      one.plugins = request.common.plugins;
      one.force = request.common.force;
      if (run == 0) one.trace_path = trace_path_for(request.common.trace_path, study, configuration);
      if (run == 0 && !request.report_path.empty() && configuration < kMostTimelines)
        one.profile_size = profile_size(study.configuration_count());
    }
  }
  return runs;
}

// A runtime in which the model does not fit has lost. It leaves the contest, and the others go on.
std::vector<std::string> drop_misfits(Study& study) {
  std::vector<std::string> warnings;
  std::vector<Level>& contenders = study.factors[study.scheduler_factor()].levels;
  for (std::size_t index = contenders.size(); index-- > 0 && contenders.size() > 1;) {
    try {
      if (contenders[index].own_runtime) load_scenario(study.request(index * study.runs));
    } catch (const SimulationError& error) {
      warnings.push_back(fmt::format("{} is left out: {}", contenders[index].text, error.what()));
      contenders.erase(contenders.begin() + static_cast<std::ptrdiff_t>(index));
    }
  }
  return warnings;
}

// The file is opened first, so that a path that cannot be written fails before the runs, not after.
Analysis run_and_analyse(const Study& study, const std::string& report_path, bool force,
                         const std::function<std::vector<RunRecord>()>& run, const Simulator& simulate = {}) {
  Analysis analysis;
  std::vector<RunRecord> records;
  const auto find_out = [&] {
    records = run();
    analysis = analyse(study, records);
    for (std::size_t setting = 0; setting < analysis.settings.size(); ++setting)
      add_gains(study, analysis, setting, simulate);
    if (study.is_robust) test_verdicts(study, analysis, simulate);
  };
  if (report_path.empty()) {
    find_out();
    return analysis;
  }
  write_output(report_path, Seal::xml_comment, force, [&](std::ostream& out) {
    find_out();
    std::vector<Timeline> timelines;
    for (std::size_t index = 0; index < records.size(); ++index) {
      std::string& profile = records[index].result.profile;
      if (!profile.empty()) timelines.push_back({index / study.runs, std::move(profile)});
    }
    write_report(out, study, analysis, timelines);
  });
  return analysis;
}

}  // namespace

Comparison compare_schedulers(const ComparisonRequest& request, const Listener& listener) {
  Study study = study_of(request.common, request.schedulers, request.runs, request.runtimes);
  study.price_per_kwh = request.price_per_kwh;
  study.is_robust = request.is_robust;
  if (study.is_robust) check_robust(study);
  std::vector<std::string> inputs = plugin_paths();
  inputs.insert(inputs.end(), request.runtimes.begin(), request.runtimes.end());
  inputs.insert(inputs.end(), {request.common.platform, request.common.workload, request.common.runtime});
  Outputs outputs(inputs, request.common.force);
  for (std::size_t configuration = 0; configuration < study.configuration_count(); ++configuration)
    outputs.claim("--trace", trace_path_for(request.common.trace_path, study, configuration));
  outputs.claim("--report", request.report_path);

  if (!request.figures_folder.empty()) make_folder(request.figures_folder);

  const std::vector<std::string> misfits = drop_misfits(study);

  std::vector<Batch> batches;
  for (std::size_t configuration = 0; configuration < study.configuration_count(); ++configuration) {
    RunRequest first = study.request(configuration * study.runs);
    first.plugins = request.common.plugins;
    if (configuration == 0 || !study.share_scenario(configuration - 1, configuration))
      batches.push_back({load_scenario(first)});
    batches.back().configurations.push_back(configuration);
    check_request(batches.back().scenario, first);
  }

  const unsigned jobs =
      require_named(engines(), request.common.engine, "engine").needs_whole_machine ? 1 : request.jobs;
  const auto run_all = [&] {
    std::vector<RunRecord> records(study.run_count());
    std::size_t done = 0;
    for (const Batch& batch : batches) {
      const std::size_t count = batch.configurations.size();
      run_batch(batch.scenario, plan_runs(request, study, batch), jobs,
                [&](std::size_t index, const RunResult& result) {
                  RunRecord& record = records[batch.configurations[index % count] * request.runs + index / count] =
                      record_of(result);
                  record.result.warnings.insert(record.result.warnings.begin(), misfits.begin(), misfits.end());
                  listener.progress(++done, records.size());
                });
    }
    return records;
  };
  const Analysis analysis =
      run_and_analyse(study, request.report_path, request.common.force, run_all, simulator_in_memory(jobs, listener));
  if (!request.figures_folder.empty())
    StudyFolder(request.figures_folder, StudyFolder::of_comparison())
        .write({}, paper_of(study, analysis), true, outputs);
  return {study, analysis};
}

RunResult run_with_report(RunRequest request, const std::string& report_path) {
  Outputs outputs = outputs_beside(request);
  outputs.claim("--trace", request.trace_path);
  outputs.claim("--report", report_path);
  request.profile_size = profile_size(1);
  RunResult result;
  const Scenario scenario = load_scenario(request);
  run_and_analyse(
      study_of(request, request.scheduler.empty() ? std::vector<std::string>() : std::vector{request.scheduler}, 1),
      report_path, request.force, [&] {
        result = run_in_this_process(scenario, request);
        return std::vector{record_of(result)};
      });
  return result;
}

}  // namespace dagcast
