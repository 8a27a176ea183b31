#pragma once

#include <map>
#include <string>

#include "core/io/outputs.hpp"
#include "study/study.hpp"

namespace dagcast {

std::string sha256_of(std::string_view bytes);

/// The files and folders that a study names, as they were when it began.
class Inputs {
 public:
  explicit Inputs(const Study& study);
  explicit Inputs(const RunSet& runs);

  struct File {
    std::string sha256;
    std::string stamp;  // sizes and dates, which are quick to read again
  };
  const std::map<std::string, File>& files() const { return files_; }

  /// Knows these files and `others` as inputs, and has no claim yet.
  Outputs outputs_beside(std::vector<std::string> others, bool force) const;

  /// A hash of all that decides a run's result, but for its seed.
  std::string key_of(const RunRequest& request) const;
  /// Raises InputError if one of the request's files was edited since: its result would be kept under the old key.
  void require_unchanged(const RunRequest& request) const;

 private:
  void add(const std::string& source, const auto& built_in);
  void add_plugins();

  std::map<std::string, File> files_;  // by path, as typed
  std::string plugin_code_;            // stands for that of all the policies from outside the tree
  bool has_plugin_evictions_ = false;
};

}  // namespace dagcast
