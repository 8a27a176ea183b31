#include "study/sweep/executors.hpp"

#include "core/registry.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "sim/engine.hpp"
#include "study/batch.hpp"

namespace dagcast {

Shard parse_shard(std::string_view text) {
  constexpr std::int64_t kMostShards = 100'000;
  const std::vector<std::string> parts = split(text, '/');
  if (parts.size() != 2) reject("write it as I/N, such as 2/8");
  const std::int64_t count = parse_integer(parts[1], 1, kMostShards);
  const std::int64_t number =
      with_place([] { return "shards count from 1"; }, [&] { return parse_integer(parts[0], 1, count); });
  return {static_cast<std::size_t>(number), static_cast<std::size_t>(count)};
}

std::vector<std::size_t> missing_runs(const Journal& journal, Shard shard) {
  std::vector<std::size_t> runs;
  for (std::size_t run = shard.number - 1; run < journal.runs().run_count(); run += shard.count) {
    if (journal.status(run) == RunStatus::missing) runs.push_back(run);
  }
  return runs;
}

void Executor::check() const {
  if (name != "local" && name != "slurm") reject("--executor: {}", unknown_name("executor", name, {"local", "slurm"}));
  if (name != "slurm" && !sbatch_options.empty()) reject("--sbatch needs --executor slurm");
  if (name == "local" && jobs > kMostJobs) reject("--jobs: the limit is {} on one machine", kMostJobs);
}

unsigned Executor::local_jobs(const Study& study) const {
  for (const Level& engine : study.factors[study.engine_factor()].levels) {
    if (require_named(engines(), engine.text, "engine").needs_whole_machine) return 1;
  }
  return jobs > 0 && name == "local" ? jobs : available_cores();
}

}  // namespace dagcast
