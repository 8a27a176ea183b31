#pragma once

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

namespace dagcast {

/// How a format says, in its last line, that dagcast wrote it and what its checksum then was.
enum class Seal : std::uint8_t {
  hash_comment,  // YAML, DOT, Paje
  xml_comment,
  json_key,  // the writer leaves its outermost object open
};

/// Whether the file ends with a seal that still fits it.
bool is_sealed(const std::string& path);

/// The one place that decides whether a command may write a path. A command claims all its outputs before any work.
class Outputs {
 public:
  /// `inputs` are as typed, perhaps with options; those that are no file are ignored.
  Outputs(const std::vector<std::string>& inputs, bool force);

  /// Raises InputError if the path is an input or another output. Without `force`, also if it holds anything that
  /// `is_ours` does not vouch for. An empty path is no output.
  void claim(const std::string& flag, const std::string& path,
             const std::function<bool(const std::string&)>& is_ours = is_sealed);

 private:
  struct Claim {
    std::string flag;
    std::string path;
  };

  std::vector<std::string> inputs_;
  std::vector<Claim> claims_;
  bool force_;
};

/// As write_file, with a seal. Without `force` it refuses if someone has put a file of their own there meanwhile.
void write_output(const std::string& path, Seal seal, bool force, const std::function<void(std::ostream&)>& write);

/// Keeps a second command out for as long as it lives, even across machines where the file system allows.
class FileLock {
 public:
  /// Raises InputError with `refusal` if another holds it.
  FileLock(std::string path, const std::string& refusal);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  std::string path_;
  int file_;
};

}  // namespace dagcast
