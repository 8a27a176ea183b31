#include "study/runner.hpp"

#include <sstream>

#include "core/error.hpp"
#include "core/io/files.hpp"
#include "study/analysis/analysis_json.hpp"
#include "study/analysis/tables.hpp"
#include "study/findings/explanation.hpp"
#include "study/findings/robustness.hpp"
#include "study/manifest.hpp"
#include "study/plans.hpp"
#include "study/report/report.hpp"
#include "study/report/study_timelines.hpp"
#include "study/study_file.hpp"
#include "study/study_folder.hpp"
#include "study/sweep/further_runs.hpp"
#include "study/sweep/grid_check.hpp"

namespace dagcast {
namespace {

namespace fs = std::filesystem;

void check_flags(const StudyRequest& request) {
  request.executor.check();
  if (request.out_folder.empty() && !request.dry_run) reject("--out is required");
  for (const std::string& folder : request.merged_folders) {
    if (!is_folder(folder)) reject("--merge {}: no such folder", folder);
  }
}

void make_absolute(StudyRequest& request) {
  std::vector paths{&request.path, &request.out_folder, &request.junit_path, &request.baseline_path};
  for (std::string& folder : request.merged_folders) paths.push_back(&folder);
  for (std::string* path : paths) {
    if (!path->empty()) *path = fs::absolute(*path);
  }
}

void execute(Journal& journal, const StudyRequest& request, StudyOutcome& outcome, std::optional<FileLock>& lock,
             const Listener& listener) {
  const unsigned jobs = request.executor.local_jobs(outcome.study);
  std::vector<std::size_t> runs;
  if (request.merged_folders.empty()) {
    journal.forget_failures();
    runs = missing_runs(journal, request.shard.value_or(Shard()));
  }
  outcome.started_runs = runs.size();
  outcome.started_tasks = check_grid(outcome.study, runs, jobs, listener);
  if (request.dry_run) return;
  make_folder(journal.folder());
  // Shards only add runs, so they may share a folder.
  if (!request.shard) StudyFolder(request.out_folder, StudyFolder::of_study()).lock(lock);
  if (!request.junit_path.empty()) make_folder(fs::path(request.junit_path).parent_path());
  for (const std::string& folder : request.merged_folders) journal.copy_from(folder);
  if (runs.empty()) return;
  if (request.executor.name == "local") {
    run_locally(journal, runs, jobs, listener);
  } else {
    run_on_slurm(journal, request.executor, {request.path}, fs::canonical(request.out_folder), listener);
  }
}

// With the JUnit file claimed.
Outputs outputs_of(const StudyRequest& request, const Inputs& inputs) {
  Outputs outputs = inputs.outputs_beside({request.path, request.baseline_path}, request.force);
  outputs.claim("--junit", request.junit_path);
  return outputs;
}

// What-ifs take further runs, so only a robust study has them for every setting.
void follow_up(const Study& study, const Inputs& inputs, const StudyRequest& request, Analysis& analysis,
               const Listener& listener) {
  const Listener quiet{[](std::size_t, std::size_t) {}, listener.note};
  FurtherRuns further(study, inputs, request.out_folder, study.is_robust ? listener : quiet);
  const Simulator here = further.simulator({.jobs = request.executor.local_jobs(study)});
  const std::optional<std::size_t> shown = most_telling_setting(analysis);
  for (std::size_t setting = 0; setting < analysis.settings.size(); ++setting) {
    if (study.is_robust || setting == shown) add_gains(study, analysis, setting, here);
  }
  if (study.is_robust) test_verdicts(study, analysis, further.simulator(request.executor));
}

void write_outputs(const Journal& journal, const StudyRequest& request, const StudyOutcome& outcome,
                   const std::string& study_text, std::span<const RunRecord> records, const Listener& listener) {
  const Study& study = outcome.study;
  const Analysis& analysis = outcome.analysis.value();
  const Paper paper = paper_of(study, analysis);
  Files files{{"findings.json", findings_document(analysis, paper)}};
  const auto add = [&](const std::string& name, auto write, const auto&... parts) {
    std::ostringstream text;
    write(text, study, parts...);
    files[name] = std::move(text).str();
  };
  add("results.csv", write_results, records);
  add("manifest.json", write_manifest, study_text, journal.inputs(), sha256_of(files.at("results.csv")));
  add("summary.csv", write_summary, analysis);
  add("differences.csv", write_differences, analysis);
  add("report.html", write_report, analysis,
      trace_timelines(study, journal, analysis, request.executor.local_jobs(study), listener));
  // They are claimed again, since the runs may have taken days.
  StudyFolder(request.out_folder, StudyFolder::of_study())
      .write(std::move(files), paper, study.wants_figures, outputs_of(request, journal.inputs()));
}

// If this command stops early, CI must not find the last one's verdict.
void withdraw_verdict(const StudyRequest& request) {
  write_output(request.junit_path, Seal::xml_comment, request.force, [&](std::ostream& out) {
    write_junit(out, request.path, {{"study", GateCase::Kind::failed, "the study did not run to its end"}});
  });
}

}  // namespace

StudyOutcome run_study(StudyRequest request, const Listener& listener) {
  check_flags(request);
  // The inputs are not known yet, but none of them is XML with our seal.
  const bool has_verdict = !request.dry_run && fs::is_regular_file(request.junit_path);
  if (has_verdict && is_sealed(request.junit_path) && read_file(request.junit_path).starts_with("<?xml"))
    withdraw_verdict(request);
  const std::string text = read_file(request.path);
  StudyOutcome outcome{parse_study(text, request.path)};
  Study& study = outcome.study;
  study.is_robust |= request.is_robust;
  study.wants_figures |= request.wants_figures;
  if (study.is_robust) with_place([&] { return request.path; }, [&] { check_robust(study); });
  Baseline baseline = request.baseline_path.empty() ? Baseline() : read_baseline(request.baseline_path, study);
  make_absolute(request);

  const WorkingFolder working_folder(fs::path(request.path).parent_path());
  expand_plans(study);
  check_size(study);
  const Inputs inputs(study);
  Outputs outputs = outputs_of(request, inputs);
  if (!request.out_folder.empty() && !request.shard)
    StudyFolder(request.out_folder, StudyFolder::of_study()).claim(outputs);
  if (has_verdict) withdraw_verdict(request);
  Journal journal(inputs, fs::path(request.out_folder.empty() ? "/dev/null" : request.out_folder) / kGridRuns);
  journal.turn_to(study.run_set());
  std::optional<FileLock> lock;
  execute(journal, request, outcome, lock, listener);
  const Shard shard = request.shard.value_or(Shard());
  for (std::size_t run = shard.number - 1; run < study.run_count(); run += shard.count) {
    ++outcome.runs;
    if (journal.status(run) != RunStatus::ok) ++outcome.unfinished_runs;
  }
  if (request.dry_run || request.shard) return outcome;

  const std::vector<RunRecord> records = journal.read_all();
  outcome.analysis = analyse(study, records);
  follow_up(study, inputs, request, *outcome.analysis, listener);
  write_outputs(journal, request, outcome, text, records, listener);
  outcome.gate = check_against(study, records, std::move(baseline), request.tolerance);
  if (!request.junit_path.empty())
    write_output(request.junit_path, Seal::xml_comment, request.force,
                 [&](std::ostream& out) { write_junit(out, study.title, outcome.gate); });
  return outcome;
}

}  // namespace dagcast
