#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "study/sweep/inputs.hpp"

namespace dagcast {

// Where a study's folder keeps the runs of its grid, and those that follow from them or from a search.
inline constexpr const char* kGridRuns = "runs";
inline constexpr const char* kFurtherRuns = "runs/further";

/// The runs that have ended, as a line of JSON each. Every process appends to a file of its own, so shards can share a
/// folder, also over a network, and a cut-off line harms no other. Lines for other inputs are kept and ignored.
class Journal {
 public:
  /// The folder need not exist.
  Journal(const Inputs& inputs, std::filesystem::path folder) : inputs_(inputs), folder_(std::move(folder)) {}
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  /// Reads what the folder holds of these runs. All that follows is about them.
  void turn_to(RunSet runs);

  const RunSet& runs() const { return runs_; }
  const Inputs& inputs() const { return inputs_; }
  const std::filesystem::path& folder() const { return folder_; }
  const std::string& key(std::size_t configuration) const { return keys_[configuration]; }
  RunStatus status(std::size_t run) const { return statuses_[run]; }
  std::size_t count(RunStatus status) const;

  /// A failure may have had a passing cause, such as a lack of memory.
  void forget_failures();
  /// Reads what other processes have added.
  void catch_up();
  /// Copies the runs of this study from another study's folder. Raises InputError if that holds none.
  void copy_from(const std::filesystem::path& study_folder);
  /// Raises InputError if the disk is full.
  void append(std::size_t run, const RunRecord& record);

  /// By run. Only statuses stay in memory until this is called, since a large process is slow to fork.
  std::vector<RunRecord> read_all() const;

 private:
  using Offsets = std::map<std::filesystem::path, std::streamoff>;

  void read(const std::filesystem::path& folder, Offsets& offsets,
            const std::function<void(std::size_t run, RunRecord& record)>& visit) const;

  const Inputs& inputs_;
  RunSet runs_;
  std::filesystem::path folder_;
  std::vector<std::string> keys_;
  std::multimap<std::string_view, std::size_t> configurations_;  // by key
  std::vector<RunStatus> statuses_;
  Offsets read_so_far_;
  int file_ = -1;
};

}  // namespace dagcast
