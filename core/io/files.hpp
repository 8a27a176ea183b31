#pragma once

#include <functional>
#include <iosfwd>
#include <string>

namespace dagcast {

bool path_exists(const std::string& path);
bool is_folder(const std::string& path);
/// Also for files that do not exist yet. An empty path names none.
bool is_same_file(const std::string& one, const std::string& other);

/// The whole file, unpacked if it is gzipped. Raises InputError if it cannot be read or is above 2 GiB.
std::string read_file(const std::string& path);

/// In lower case, and before any ".gz": ".json" for "a.JSON.gz".
std::string extension_of(const std::string& path);

/// For a file that need not survive the command.
void write_scratch_file(const std::string& path, std::string_view content);

/// Replaces `path` with what `write` produces, or leaves it as it was and raises InputError. The file is on the disk
/// when this returns, and gzipped if its name ends in ".gz". For a path that the user gave, see Outputs.
void write_file(const std::string& path, const std::function<void(std::ostream&)>& write);

}  // namespace dagcast
