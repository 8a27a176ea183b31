#pragma once

#include "study/sweep/executors.hpp"

namespace dagcast {

/// Runs that are not known at the start: the rounds of a search, and those that explain and test a verdict. They are
/// kept in the study's folder, so the same command resumes.
class FurtherRuns {
 public:
  FurtherRuns(const Study& study, const Inputs& inputs, std::string out_folder, const Listener& listener);

  /// It refers to this object.
  Simulator simulator(const Executor& executor);

  std::size_t asked() const { return asked_; }
  std::size_t started() const { return started_; }

 private:
  std::vector<RunRecord> simulate(const RunSet& runs, const Executor& executor);

  const Study& study_;
  std::string out_folder_;
  const Listener& listener_;
  Journal journal_;
  std::size_t asked_ = 0;
  std::size_t started_ = 0;
};

/// On a Slurm node: a shard of the list that FurtherRuns wrote.
void run_listed(const std::string& path, const std::string& out_folder, Shard shard, unsigned jobs,
                const Listener& listener);

}  // namespace dagcast
