#include "study/runner.hpp"

#include <unistd.h>

#include <cstring>
#include <sstream>

#include "core/io/files.hpp"
#include "core/registry.hpp"
#include "sim/engine.hpp"
#include "study/analysis/tables.hpp"
#include "study/batch.hpp"
#include "study/manifest.hpp"
#include "study/report/report.hpp"
#include "study/report/study_timelines.hpp"
#include "study/study_file.hpp"
#include "study/study_folder.hpp"
#include "study/sweep/grid_check.hpp"

namespace dagcast {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kUsualArrayTasks = 16;

/// A study's paths start from its own folder. Working there keeps them as typed, in every row and message.
class WorkingFolder {
 public:
  explicit WorkingFolder(const fs::path& folder) { fs::current_path(folder); }
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;
  ~WorkingFolder() {
    std::error_code ignored;
    fs::current_path(former_, ignored);
  }

 private:
  fs::path former_ = fs::current_path();
};

void check_flags(const StudyRequest& request) {
  if (request.executor != "local" && request.executor != "slurm")
    reject("--executor: {}", unknown_name("executor", request.executor, {"local", "slurm"}));
  if (request.executor != "slurm" && !request.sbatch_options.empty()) reject("--sbatch needs --executor slurm");
  if (request.out_folder.empty() && !request.dry_run) reject("--out is required");
  if (request.executor == "local" && request.jobs > kMostJobs)
    reject("--jobs: the limit is {} on one machine", kMostJobs);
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

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) reject("{}: cannot make a folder to write in: {}", folder.string(), error.message());
}

unsigned local_jobs(const Study& study, const StudyRequest& request) {
  for (const Level& engine : study.factors[study.engine_factor()].levels) {
    if (require_named(engines(), engine.text, "engine").needs_whole_machine) return 1;
  }
  return request.jobs > 0 && request.executor == "local" ? request.jobs : available_cores();
}

void execute(const Sweep& sweep, const StudyRequest& request, StudyOutcome& outcome, std::optional<FileLock>& lock) {
  const unsigned jobs = local_jobs(sweep.study, request);
  std::vector<std::size_t> runs;
  if (request.merged_folders.empty()) {
    sweep.journal.forget_failures();
    runs = missing_runs(sweep, request.shard.value_or(Shard()));
  }
  outcome.started_runs = runs.size();
  outcome.started_tasks = check_grid(sweep.study, runs, jobs, sweep.listener);
  if (request.dry_run) return;
  make_folder(sweep.journal.folder());
  // Shards only add runs, so they may share a folder.
  if (!request.shard) {
    lock.emplace(fs::path(request.out_folder) / ".running",
                 fmt::format("--out {}: another study is running there; wait for it, or name another folder",
                             request.out_folder));
  }
  if (!request.junit_path.empty()) make_folder(fs::path(request.junit_path).parent_path());
  for (const std::string& folder : request.merged_folders) sweep.journal.copy_from(folder);
  if (runs.empty()) return;
  if (request.executor == "local") {
    run_locally(sweep, runs, jobs);
  } else {
    run_on_slurm(sweep, {request.path, fs::canonical(request.out_folder),
                         request.jobs > 0 ? request.jobs : kUsualArrayTasks, request.sbatch_options});
  }
}

void claim_outputs(const StudyRequest& request, const Inputs& inputs) {
  std::vector<std::string> paths{request.path, request.baseline_path};
  for (const auto& file : inputs.files()) paths.push_back(file.first);
  Outputs outputs(paths, request.force);
  if (!request.out_folder.empty() && !request.shard) StudyFolder(request.out_folder).claim(outputs);
  outputs.claim("--junit", request.junit_path);
}

Analysis write_outputs(const Sweep& sweep, const StudyRequest& request, const std::string& study_text,
                       std::span<const RunRecord> records) {
  const Study& study = sweep.study;
  Analysis analysis = analyse(study, records);
  std::map<std::string, std::string> files;
  const auto add = [&](const std::string& name, auto write, const auto&... parts) {
    std::ostringstream text;
    write(text, study, parts...);
    files[name] = std::move(text).str();
  };
  add("results.csv", write_results, records);
  add("manifest.json", write_manifest, study_text, sweep.inputs, sha256_of(files.at("results.csv")));
  add("summary.csv", write_summary, analysis);
  add("differences.csv", write_differences, analysis);
  add("report.html", write_report, analysis, trace_timelines(sweep, analysis, local_jobs(study, request)));
  // Again, since the runs may have taken days.
  claim_outputs(request, sweep.inputs);
  StudyFolder(request.out_folder).write(files);
  return analysis;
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
  const Study& study = outcome.study;
  Baseline baseline = request.baseline_path.empty() ? Baseline() : read_baseline(request.baseline_path, study);
  make_absolute(request);

  const WorkingFolder working_folder(fs::path(request.path).parent_path());
  const Inputs inputs(study);
  claim_outputs(request, inputs);
  if (has_verdict) withdraw_verdict(request);
  Journal journal(study, inputs, request.out_folder.empty() ? "/dev/null" : request.out_folder);
  const Sweep sweep{study, inputs, journal, listener};
  std::optional<FileLock> lock;
  execute(sweep, request, outcome, lock);
  const Shard shard = request.shard.value_or(Shard());
  for (std::size_t run = shard.number - 1; run < study.run_count(); run += shard.count) {
    ++outcome.runs;
    if (journal.status(run) != RunStatus::ok) ++outcome.unfinished_runs;
  }
  if (request.dry_run || request.shard) return outcome;

  const std::vector<RunRecord> records = journal.read_all();
  outcome.analysis = write_outputs(sweep, request, text, records);
  outcome.gate = check_against(study, records, std::move(baseline), request.tolerance);
  if (!request.junit_path.empty())
    write_output(request.junit_path, Seal::xml_comment, request.force,
                 [&](std::ostream& out) { write_junit(out, study.title, outcome.gate); });
  return outcome;
}

}  // namespace dagcast
