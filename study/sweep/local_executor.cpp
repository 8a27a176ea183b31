#include <numeric>

#include "importers/load_scenario.hpp"
#include "sim/engine.hpp"
#include "sim/results/lower_bound.hpp"
#include "study/batch.hpp"
#include "study/sweep/executors.hpp"

namespace dagcast {
namespace {

class LocalRuns {
 public:
  /// With `inputs`, a run fails if its files have changed.
  LocalRuns(const RunSet& set, const Inputs* inputs) : set_(set), inputs_(inputs) {}

  void run(const std::vector<std::size_t>& runs, unsigned jobs, const Listener& listener,
           const std::function<void(std::size_t run, RunRecord record)>& keep) const {
    std::size_t done = 0;
    ProcessPool pool(jobs);
    for (auto first = runs.begin(); first != runs.end();) {
      const RunRequest request = set_.request(*first);
      const auto end =
          std::find_if(first, runs.end(), [&](std::size_t run) { return !share_scenario(request, set_.request(run)); });
      pool.wait_for_room();
      // Loading once saves more than it costs only if the runs outnumber the cores, which wait meanwhile.
      const std::optional<Scenario> shared = end - first > jobs ? try_to_load(request) : std::nullopt;
      for (; first != end; ++first) {
        const auto on_end = [&, run = *first](const ProcessPool::Outcome& outcome) {
          keep(run, record_outcome(outcome));
          listener.progress(++done, runs.size());
        };
        const RunRequest own = set_.request(*first);
        pool.start([&] { return shared ? simulate(*shared, own) : simulate(load(own), own); }, on_end, set_.timeout_s);
      }
    }
    pool.finish();
  }

 private:
  Scenario load(const RunRequest& request) const {
    Scenario scenario = load_scenario(request);
    if (inputs_ != nullptr) inputs_->require_unchanged(request);
    return scenario;
  }

  std::optional<Scenario> try_to_load(const RunRequest& request) const {
    try {
      return load(request);
    } catch (const std::exception&) {
      return std::nullopt;  // each run meets the same error, and records it
    }
  }

  RunResult simulate(const Scenario& scenario, const RunRequest& request) const {
    const double bound_s = set_.cutoff_s && request.engine != "native" ? least_time_s(scenario) : 0;
    if (set_.cutoff_s && bound_s > *set_.cutoff_s) return {.lower_bound_s = bound_s};
    RunResult result = run_in_this_process(scenario, request);
    if (set_.cutoff_s) result.lower_bound_s = bound_s;
    // The other engines read the files again.
    if (inputs_ != nullptr && request.engine != "simgrid") inputs_->require_unchanged(request);
    return record_of(std::move(result)).result;
  }

  RunRecord record_outcome(const ProcessPool::Outcome& outcome) const {
    try {
      RunResult result = outcome();
      const bool is_pruned = set_.cutoff_s && result.lower_bound_s > *set_.cutoff_s;
      return {is_pruned ? RunStatus::pruned : RunStatus::ok, "", std::move(result)};
    } catch (const TimeoutError&) {
      return {RunStatus::timeout};
    } catch (const std::runtime_error& error) {
      return {RunStatus::failed, error.what()};
    }
  }

  const RunSet& set_;
  const Inputs* inputs_;
};

}  // namespace

void run_locally(Journal& journal, const std::vector<std::size_t>& runs, unsigned jobs, const Listener& listener) {
  LocalRuns(journal.runs(), &journal.inputs()).run(runs, jobs, listener, [&](std::size_t run, const RunRecord& record) {
    journal.append(run, record);
  });
}

Simulator simulator_in_memory(unsigned jobs, const Listener& listener) {
  return [jobs, listener](const RunSet& set) {
    std::vector<std::size_t> runs(set.run_count());
    std::iota(runs.begin(), runs.end(), 0);
    std::vector<RunRecord> records(runs.size());
    LocalRuns(set, nullptr).run(runs, jobs, listener, [&](std::size_t run, RunRecord record) {
      records[run] = std::move(record);
    });
    return records;
  };
}

}  // namespace dagcast
