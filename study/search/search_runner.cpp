#include "study/search/search_runner.hpp"

#include "core/error.hpp"
#include "core/io/files.hpp"
#include "core/io/scratch_folder.hpp"
#include "study/plans.hpp"
#include "study/search/search_outputs.hpp"
#include "study/study_file.hpp"
#include "study/study_folder.hpp"
#include "study/sweep/further_runs.hpp"
#include "study/sweep/grid_check.hpp"

namespace dagcast {
namespace {

namespace fs = std::filesystem;

constexpr double kMostPoints = 1e12;

void check_flags(const SearchRequest& request, const Study& study) {
  request.executor.check();
  if (!study.goal) reject("{}: a search needs the block 'search', with what to minimize", study.place);
  if (request.out_folder.empty() && (request.executor.name != "local" || study.wants_figures))
    reject("--out is required for {}", study.wants_figures ? "figures" : "--executor " + request.executor.name);
}

}  // namespace

SearchOutcome run_search(SearchRequest request, const Listener& listener) {
  SearchOutcome outcome{parse_study(request.text.empty() ? read_file(request.path) : request.text, request.path)};
  Study& study = outcome.study;
  study.wants_figures |= request.wants_figures;
  check_flags(request, study);
  const ScratchFolder scratch;
  const std::string folder = fs::absolute(request.out_folder.empty() ? scratch.path() : request.out_folder);
  request.path = fs::absolute(request.path);

  const WorkingFolder working_folder(fs::path(request.path).parent_path());
  expand_plans(study);
  if (const double points = count_configurations(study); points > kMostPoints)
    reject("{}: the space has {:.3g} points, above the limit of {:.0e}", study.place, points, kMostPoints);
  const Inputs inputs(study);
  const StudyFolder out(folder, StudyFolder::of_search());
  Outputs claims = inputs.outputs_beside({request.path}, request.force);
  out.claim(claims);
  check_platforms_and_policies(study, request.executor.local_jobs(study));
  make_folder(fs::path(folder) / kFurtherRuns);
  std::optional<FileLock> lock;
  out.lock(lock);

  FurtherRuns runs(study, inputs, folder, listener);
  Logbook log(study);
  const SearchEnd end = search(log, runs.simulator(request.executor));
  const Answer& answer = outcome.answer = answer_of(log, end);
  const Paper paper = paper_of(log, end.question, answer);
  outcome.statuses = count_statuses(log);
  outcome.runs = runs.asked();
  outcome.started_runs = runs.started();
  if (answer.is_found())
    outcome.expected_error = log.find(answer.finalists.front().point)->first.result.expected_error.text;
  outcome.document = search_document(log, answer, paper, outcome.runs);
  out.write({{"search.json", outcome.document}, {"points.csv", points_table(log, end.question, answer)}}, paper,
            study.wants_figures, inputs.outputs_beside({request.path}, request.force));
  return outcome;
}

}  // namespace dagcast
