#pragma once

#include <string>
#include <vector>

#include "study/listener.hpp"
#include "study/sweep/journal.hpp"

namespace dagcast {

/// Run r belongs to shard r % count + 1.
struct Shard {
  std::size_t number = 1;
  std::size_t count = 1;
};

/// From "I/N".
Shard parse_shard(std::string_view text);
std::vector<std::size_t> missing_runs(const Journal& journal, Shard shard = {});

/// Where runs are done, in the words of `dagcast study`.
struct Executor {
  std::string name = "local";
  unsigned jobs = 0;  // 0 for the executor's usual number
  std::vector<std::string> sbatch_options = {};

  /// Raises InputError if the flags do not go together.
  void check() const;
  /// For what this machine does itself.
  unsigned local_jobs(const Study& study) const;
};

/// Does some of the journal's runs in forked processes, `jobs` at a time, and leaves them there.
void run_locally(Journal& journal, const std::vector<std::size_t>& runs, unsigned jobs, const Listener& listener);

/// Does all that the journal lacks as a job array, a shard to a task. Returns when the array has left the queue. Each
/// task runs `dagcast study` on the `source`: a study file, or a list and "--listed". Paths are absolute.
void run_on_slurm(Journal& journal, const Executor& executor, const std::vector<std::string>& source,
                  const std::string& out_folder, const Listener& listener);

/// Local, and it keeps nothing.
Simulator simulator_in_memory(unsigned jobs, const Listener& listener);

}  // namespace dagcast
