#include "study/run_set.hpp"

#include <array>
#include <tuple>

#include "sim/results/worker_sums.hpp"

namespace dagcast {

RunRequest RunSet::request(std::size_t run) const {
  RunRequest own = request_of(run / runs);
  own.seed = first_seed + run % runs;
  return own;
}

RunSet listed_runs(std::vector<RunRequest> requests, std::size_t runs, std::uint64_t first_seed, double timeout_s) {
  const std::size_t count = requests.size();
  return {count, [list = std::move(requests)](std::size_t index) { return list[index]; }, runs, first_seed, timeout_s};
}

bool share_scenario(const RunRequest& one, const RunRequest& other) {
  const auto parts = [](const RunRequest& own) {
    return std::tie(own.platform, own.workload, own.runtime, own.overrides, own.deviations);
  };
  return parts(one) == parts(other) && one.scheduler.empty() == other.scheduler.empty();
}

std::string_view name_of(RunStatus status) {
  constexpr std::array kNames{"missing", "failed", "timeout", "pruned", "ok"};
  return kNames.at(static_cast<std::size_t>(status));
}

RunRecord record_of(RunResult result) {
  // Devices without a rank would thin out the shares of those that have one.
  for (WorkerResult& worker : result.workers) {
    if (result.bypasses_scheduler() && worker.kind != "cpu" && worker.tasks == 0) worker.group += " (unused)";
  }
  result.workers = sums_by_group(result.workers);
  result.memories = {};
  if (std::optional<TrainingResult>& training = result.training; training && training->simulated_ranks > 0) {
    const std::size_t like_ranks = training->ranks.size() / training->simulated_ranks;
    std::erase_if(training->ranks, [&](const RankResult& rank) { return rank.rank % like_ranks != 0; });
  }
  return {RunStatus::ok, "", std::move(result)};
}

double worker_count(const WorkerResult& group, double makespan_s) {
  const double total_s = group.executing_s + group.waiting_for_data_s + group.starved_s + group.overhead_s;
  return makespan_s > 0 ? std::max(1.0, std::round(total_s / makespan_s)) : 1;
}

}  // namespace dagcast
