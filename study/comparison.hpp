#pragma once

#include "study/analysis/analysis.hpp"
#include "study/listener.hpp"

namespace dagcast {

struct ComparisonRequest {
  RunRequest common;  // its seed is the first; its scheduler is unused
  std::vector<std::string> schedulers;
  std::size_t runs = 1;
  unsigned jobs = 1;
  std::optional<double> price_per_kwh;
  std::string report_path;                 // empty for no report
  std::vector<std::string> runtimes = {};  // none for that of `common`
  bool is_robust = false;
  std::string figures_folder = {};  // empty for none
};

/// A study of one setting for each runtime, in which any failure is an error.
struct Comparison {
  Study study;
  Analysis analysis;
};

/// Runs every scheduler with the same seeds. Only for a process with one thread.
Comparison compare_schedulers(const ComparisonRequest& request, const Listener& listener);

/// One run in this process, with its report.
RunResult run_with_report(RunRequest request, const std::string& report_path);

/// As `dagcast compare --json` prints it.
std::string to_json(const Comparison& comparison);

}  // namespace dagcast
