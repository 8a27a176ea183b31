#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <ostream>
#include <thread>

#include "core/io/files.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "sim/hosting/child.hpp"
#include "sim/hosting/plugins.hpp"
#include "study/sweep/executors.hpp"

namespace dagcast {
namespace {

namespace fs = std::filesystem;

// A shared controller must not be asked often.
constexpr double kFirstPauseS = 0.25;
constexpr double kLongestPauseS = 20;
constexpr double kPauseGrowth = 1.15;
constexpr int kMostFailedPolls = 10;
constexpr std::size_t kUsualArrayTasks = 16;

// Paths come as arguments, so no shell ever reads them.
constexpr const char* kScript = R"(#!/bin/sh
# Arguments: dagcast, the study file, the study's folder, the number of shards, and more options.
program=$1 study=$2 folder=$3 shards=$4
shift 4
# A job that has a whole node, and asks for no number of cores, gets them all.
exec "$program" study "$study" --out "$folder" --shard "$SLURM_ARRAY_TASK_ID/$shards" \
  --jobs "${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}" "$@"
)";

// Slurm reads a log's whole path as a pattern, and has no way to write a backslash in one.
std::string literal_pattern(const std::string& path) {
  if (path.find('\\') != std::string::npos) reject("{}: Slurm cannot write logs in a path with a backslash", path);
  return join(split(path, '%'), "%%");
}

// The option that sends the job to another cluster, as all of Slurm's commands take it; or none.
std::vector<std::string> cluster_option(const std::vector<std::string>& options) {
  std::string names;
  for (auto option = options.begin(); option != options.end(); ++option) {
    const std::size_t end = option->starts_with("-M") ? 2 : option->find_first_of("= ");
    const std::string flag = option->substr(0, end);
    if (flag != "-M" && flag != "--clusters" && flag != "--cluster") continue;
    const bool has_value = end < option->size();
    if (has_value || option + 1 != options.end())
      names = trim(has_value ? option->substr(flag == "-M" ? end : end + 1) : *++option);
  }
  if (const char* variable = std::getenv("SBATCH_CLUSTERS"); names.empty() && variable != nullptr) names = variable;
  return names.empty() ? std::vector<std::string>() : std::vector{"--clusters=" + names};
}

std::vector<std::string> lines_from(std::vector<std::string> command, const std::vector<std::string>& cluster) {
  command.insert(command.begin() + 1, cluster.begin(), cluster.end());
  return split(Child::output_of(command), '\n');
}

// An array's indices stay below MaxArraySize, and ours start at 1.
std::size_t most_array_tasks(const std::vector<std::string>& cluster) {
  constexpr std::size_t kSlurmsDefault = 1001;
  try {
    for (const std::string& line : lines_from({"scontrol", "show", "config"}, cluster)) {
      if (line.starts_with("MaxArraySize"))
        return std::max<std::int64_t>(2, parse_integer(trim(split(line, '=').back()), 0, INT32_MAX)) - 1;
    }
  } catch (const InputError&) {
    return kSlurmsDefault - 1;  // scontrol takes one cluster only, and some sites withhold it
  }
  return kSlurmsDefault - 1;
}

// "1-3,7": Slurm limits the length of the list.
std::string as_ranges(const std::vector<std::size_t>& numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(numbers[first])
                                   : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return join(ranges, ",");
}

class SlurmArray {
 public:
  SlurmArray(Journal& journal, const Executor& executor, const std::vector<std::string>& source,
             const std::string& out_folder, const Listener& listener)
      : journal_(journal),
        executor_(executor),
        source_(source),
        listener_(listener),
        folder_(fs::path(out_folder) / "slurm"),
        name_("dagcast-" + sha256_of(out_folder).substr(0, 12)),
        cluster_(cluster_option(executor.sbatch_options)),
        shard_count_(std::min({executor.jobs > 0 ? executor.jobs : kUsualArrayTasks, journal.runs().run_count(),
                               most_array_tasks(cluster_)})),
        total_(journal.count(RunStatus::missing)) {}

  void run() {
    if (is_queued()) {
      listener_.note("Slurm still has this study's job " + name_ + "; waiting for it");
      wait();
    }
    // If no task ended its shard, the job was cancelled whole or cannot work, and another would be unwelcome.
    for (std::size_t before = SIZE_MAX; true;) {
      const std::vector<std::size_t> shards = unfinished_shards();
      if (shards.empty()) return;
      if (shards.size() >= std::exchange(before, shards.size())) break;
      submit(shards);
      wait();
    }
    listener_.note("warning: the job ended before its work did; its logs are in " + folder_.string());
  }

 private:
  std::vector<std::size_t> unfinished_shards() const {
    std::vector<std::size_t> numbers;
    for (std::size_t number = 1; number <= shard_count_; ++number) {
      if (!missing_runs(journal_, {number, shard_count_}).empty()) numbers.push_back(number);
    }
    return numbers;
  }

  void submit(const std::vector<std::size_t>& shards) const {
    fs::create_directories(folder_);
    write_file(folder_ / "shard.sh", [](std::ostream& out) { out << kScript; });
    std::vector<std::string> command{"sbatch", "--parsable", "--ntasks=1",
                                     "--output=" + literal_pattern(folder_) + "/%A_%a.log"};
    command.insert(command.end(), executor_.sbatch_options.begin(), executor_.sbatch_options.end());
    command.insert(command.end(), {"--job-name=" + name_, "--array=" + as_ranges(shards), "--chdir=" + folder_.string(),
                                   folder_ / "shard.sh", installed_program(), source_.front(), folder_.parent_path(),
                                   std::to_string(shard_count_)});
    command.insert(command.end(), source_.begin() + 1, source_.end());
    for (const std::string& path : plugin_paths()) command.push_back("--plugin=" + path);
    const std::string id = split(trim(Child::output_of(command)), ';').front();
    listener_.note(
        fmt::format("Slurm job {0} has {1} array tasks. It goes on without this command, until: scancel {2}{0}", id,
                    shards.size(), cluster_.empty() ? "" : cluster_.front() + " "));
  }

  // By name, since asking for the id of a job that Slurm has forgotten is an error. The states are named so that
  // SQUEUE_STATES cannot add those of ended jobs.
  bool is_queued() const {
    const std::vector<std::string> lines =
        lines_from({"squeue", "--noheader", "--all", "--me", "--name=" + name_, "--format=%i",
                    "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED,STOPPED,COMPLETING,REQUEUED"},
                   cluster_);
    // With --clusters, each cluster's name comes even without a header.
    return std::ranges::any_of(
        lines, [](const std::string& line) { return !trim(line).empty() && !line.starts_with("CLUSTER:"); });
  }

  void wait() {
    int failed_polls = 0;
    bool queued = true;
    for (double pause_s = kFirstPauseS; queued; pause_s = std::min(kLongestPauseS, pause_s * kPauseGrowth)) {
      std::this_thread::sleep_for(std::chrono::duration<double>(pause_s));
      try {
        queued = is_queued();
        failed_polls = 0;
      } catch (const InputError&) {
        if (++failed_polls == kMostFailedPolls) throw;
      }
      journal_.catch_up();
      listener_.progress(total_ - journal_.count(RunStatus::missing), total_);
    }
  }

  Journal& journal_;
  const Executor& executor_;
  const std::vector<std::string>& source_;
  const Listener& listener_;
  fs::path folder_;
  std::string name_;
  std::vector<std::string> cluster_;
  std::size_t shard_count_;
  std::size_t total_;
};

}  // namespace

void run_on_slurm(Journal& journal, const Executor& executor, const std::vector<std::string>& source,
                  const std::string& out_folder, const Listener& listener) {
  SlurmArray(journal, executor, source, out_folder, listener).run();
}

}  // namespace dagcast
