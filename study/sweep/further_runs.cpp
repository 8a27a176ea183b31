#include "study/sweep/further_runs.hpp"

#include <ostream>

#include "core/error.hpp"
#include "core/io/files.hpp"
#include "sim/json.hpp"

namespace dagcast {
namespace {

namespace fs = std::filesystem;

std::string write_list(const RunSet& runs, const fs::path& folder) {
  Json list{{"folder", fs::current_path().string()},
            {"runs", runs.runs},
            {"first_seed", runs.first_seed},
            {"timeout_s", runs.timeout_s},
            {"cutoff_s", runs.cutoff_s}};
  for (std::size_t configuration = 0; configuration < runs.configurations; ++configuration)
    list["requests"].push_back(runs.request_of(configuration));
  const std::string text = dump(list);
  fs::create_directories(folder);
  const fs::path path = folder / (sha256_of(text).substr(0, 16) + ".json");
  write_file(path, [&](std::ostream& out) { out << text; });
  return path;
}

}  // namespace

FurtherRuns::FurtherRuns(const Study& study, const Inputs& inputs, std::string out_folder, const Listener& listener)
    : study_(study),
      out_folder_(std::move(out_folder)),
      listener_(listener),
      journal_(inputs, fs::path(out_folder_) / kFurtherRuns) {}

Simulator FurtherRuns::simulator(const Executor& executor) {
  return [this, executor](const RunSet& runs) { return simulate(runs, executor); };
}

std::vector<RunRecord> FurtherRuns::simulate(const RunSet& runs, const Executor& executor) {
  journal_.turn_to(runs);
  journal_.forget_failures();
  const std::vector<std::size_t> missing = missing_runs(journal_);
  asked_ += runs.run_count();
  started_ += missing.size();
  if (executor.name == "local") {
    run_locally(journal_, missing, executor.local_jobs(study_), listener_);
  } else if (!missing.empty()) {
    const fs::path folder = fs::canonical(out_folder_);
    run_on_slurm(journal_, executor, {write_list(runs, folder / "slurm"), "--listed"}, folder, listener_);
  }
  if (const std::size_t left = journal_.count(RunStatus::missing); left > 0)
    throw SimulationError(fmt::format("{} runs were not done; the same command resumes", left));
  return journal_.read_all();
}

void run_listed(const std::string& path, const std::string& out_folder, Shard shard, unsigned jobs,
                const Listener& listener) {
  const Json list = Json::parse(read_file(path));
  RunSet runs = listed_runs(list.at("requests"), list.at("runs"), list.at("first_seed"), list.at("timeout_s"));
  runs.cutoff_s = list.at("cutoff_s").get<std::optional<double>>();
  fs::current_path(list.at("folder").get<std::string>());
  const Inputs inputs(runs);
  Journal journal(inputs, fs::path(out_folder) / kFurtherRuns);
  journal.turn_to(runs);
  journal.forget_failures();
  run_locally(journal, missing_runs(journal, shard), jobs, listener);
}

}  // namespace dagcast
