#include "core/text.hpp"
#include "core/units.hpp"
#include "importers/load_scenario.hpp"
#include "sim/engine.hpp"
#include "study/batch.hpp"
#include "study/sweep/executors.hpp"
#include "study/sweep/grid_check.hpp"

namespace dagcast {
namespace {

constexpr std::int64_t kMostShards = 100'000;

Scenario load_unchanged(const Sweep& sweep, std::size_t run) {
  const RunRequest request = sweep.study.request(run);
  Scenario scenario = load_scenario(request);
  sweep.inputs.require_unchanged(request);
  return scenario;
}

// Loading once saves more than it costs only if the runs outnumber the cores, which wait meanwhile.
std::optional<Scenario> load_if_shared(const Sweep& sweep, const std::vector<std::size_t>& runs, unsigned jobs) {
  try {
    if (runs.size() > jobs) return load_unchanged(sweep, runs.front());
  } catch (const std::exception&) {
    return std::nullopt;  // each run meets the same error, and records it
  }
  return std::nullopt;
}

RunResult simulate_run(const Sweep& sweep, std::size_t run, const std::optional<Scenario>& shared) {
  const RunRequest request = sweep.study.request(run);
  RunResult result =
      shared ? run_in_this_process(*shared, request) : run_in_this_process(load_unchanged(sweep, run), request);
  // The other engines read the files again.
  if (request.engine != "simgrid") sweep.inputs.require_unchanged(request);
  return record_of(std::move(result)).result;
}

RunRecord record_outcome(const ProcessPool::Outcome& outcome) {
  try {
    return {RunStatus::ok, "", outcome()};
  } catch (const TimeoutError&) {
    return {RunStatus::timeout};
  } catch (const std::runtime_error& error) {
    return {RunStatus::failed, error.what()};
  }
}

}  // namespace

Shard parse_shard(std::string_view text) {
  const std::vector<std::string> parts = split(text, '/');
  if (parts.size() != 2) reject("write it as I/N, such as 2/8");
  const std::int64_t count = parse_integer(parts[1], 1, kMostShards);
  const std::int64_t number =
      with_place([] { return "shards count from 1"; }, [&] { return parse_integer(parts[0], 1, count); });
  return {static_cast<std::size_t>(number), static_cast<std::size_t>(count)};
}

std::vector<std::size_t> missing_runs(const Sweep& sweep, Shard shard) {
  std::vector<std::size_t> runs;
  for (std::size_t run = shard.number - 1; run < sweep.study.run_count(); run += shard.count) {
    if (sweep.journal.status(run) == RunStatus::missing) runs.push_back(run);
  }
  return runs;
}

void run_locally(const Sweep& sweep, const std::vector<std::size_t>& runs, unsigned jobs) {
  std::size_t done = 0;
  ProcessPool pool(jobs);
  for (const std::vector<std::size_t>& own : split_by_scenario(sweep.study, runs)) {
    pool.wait_for_room();
    const std::optional<Scenario> shared = load_if_shared(sweep, own, jobs);
    for (const std::size_t run : own) {
      const auto keep = [&, run](const ProcessPool::Outcome& outcome) {
        sweep.journal.append(run, record_outcome(outcome));
        sweep.listener.progress(++done, runs.size());
      };
      pool.start([&] { return simulate_run(sweep, run, shared); }, keep, sweep.study.timeout_s);
    }
  }
  pool.finish();
}

}  // namespace dagcast
