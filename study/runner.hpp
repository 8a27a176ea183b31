#pragma once

#include "study/analysis/analysis.hpp"
#include "study/gate/gate.hpp"
#include "study/sweep/executors.hpp"

namespace dagcast {

/// In the words of `dagcast study`.
struct StudyRequest {
  std::string path;
  std::string out_folder;
  Executor executor;
  std::optional<Shard> shard;
  std::vector<std::string> merged_folders;
  bool dry_run = false;
  std::string baseline_path;
  double tolerance = 0.02;
  std::string junit_path;
  bool force = false;
  bool is_robust = false;  // these two are as the fields of the file
  bool wants_figures = false;
  bool is_listed = false;  // the file is a list of further runs
};

struct StudyOutcome {
  Study study;
  std::size_t runs = 0;          // of the study, or of the shard
  std::size_t started_runs = 0;  // those that were not done before
  std::uint64_t started_tasks = 0;
  std::size_t unfinished_runs = 0;
  std::optional<Analysis> analysis;  // not for a dry run or a shard
  std::vector<GateCase> gate;
};

/// Checks, runs or merges, and writes the study's folder. Only for a process with one thread.
StudyOutcome run_study(StudyRequest request, const Listener& listener);

}  // namespace dagcast
