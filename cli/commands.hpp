#pragma once

#include <string>

#include "calibrate/calibration.hpp"
#include "study/comparison.hpp"
#include "study/runner.hpp"
#include "study/search/search_runner.hpp"

namespace dagcast {

enum ExitStatus : int { kDone, kCheckFailed, kBadInput, kCouldNotFinish, kTooFewRuns };

struct ConformRequest {
  std::vector<std::string> schedulers;  // with none of either kind, all those of the plug-ins
  std::vector<std::string> evictions;
  std::uint64_t cases;
  std::string out_folder;
  bool force = false;
};

struct RealRuns {
  unsigned count = 7;
  bool only_lists = false;
  std::string samples_path;  // that stand for them
};

/// The fields of a study file, as `dagcast search` takes them in place of one.
struct SearchFlags {
  std::map<std::string, std::vector<std::string>> fields;  // of the file
  std::map<std::string, std::vector<std::string>> goal;    // of its block `search`
  std::vector<std::string> fixed;                          // PATH=VALUE
  std::vector<std::string> varied;                         // PATH=VALUES
  std::vector<std::string> pairs;                          // PATH,PATH
};

// One file each. Results go to standard output, and warnings to standard error.
void run_command(const RunRequest& request, const std::string& report_path, bool as_json);
void compare_command(const ComparisonRequest& request, bool as_json);
void costs_command(const RunRequest& request, bool as_json);
ExitStatus study_command(const StudyRequest& request);
ExitStatus search_command(const SearchRequest& request, const SearchFlags& flags, bool as_json);
void calibrate_command(const CalibrationRequest& request, bool only_lists);
void validate_command(const RunRequest& request, const RealRuns& real, bool as_json);
void export_command(const std::string& platform_source, const std::string& workload, const std::string& output_path,
                    const std::string& host, bool force);
void import_command(const std::string& source, const std::string& output_path, const std::string& wanted, bool force);
ExitStatus conform_command(ConformRequest request);
void list_command(const std::string& kind, const std::string& name);

}  // namespace dagcast
