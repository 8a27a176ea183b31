#include "core/io/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <zlib.h>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>

#include "core/error.hpp"
#include "core/io/block_buffer.hpp"
#include "core/io/input_file.hpp"
#include "core/text.hpp"

namespace dagcast {
namespace {

namespace fs = std::filesystem;

// yaml-cpp and protobuf count bytes in an int.
constexpr std::size_t kMaxFileBytes = INT32_MAX;

void write_stream(const fs::path& target, const std::string& shown_path,
                  const std::function<void(std::ostream&)>& write) {
  std::ofstream out(target, std::ios::binary);
  if (out) write(out);
  if (out) out.close();
  if (!out) reject("{}: cannot write: {}", shown_path, std::strerror(errno));
}

void write_gzipped(const fs::path& target, const std::string& shown_path,
                   const std::function<void(std::ostream&)>& write) {
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(target.c_str(), "wbe"), gzclose);
  if (!file) reject("{}: cannot write: {}", shown_path, std::strerror(errno));
  BlockBuffer blocks(
      [&](std::string_view block) { return gzfwrite(block.data(), 1, block.size(), file.get()) == block.size(); });
  std::ostream out(&blocks);
  write(out);
  if (!out.flush() || gzclose(file.release()) != Z_OK) reject("{}: cannot write: {}", shown_path, std::strerror(errno));
}

// Some file systems cannot sync a folder, and say so with EINVAL.
void sync_to_disk(const fs::path& target, const std::string& shown_path) {
  const int file = open(target.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;  // a folder may be open to writing only
  const int error = fsync(file) == 0 ? 0 : errno;
  close(file);
  if (error != 0 && error != EINVAL) reject("{}: cannot write: {}", shown_path, std::strerror(error));
}

void read_blocks(const std::string& path, const std::function<void(std::string_view)>& use) {
  InputFile file(path);
  std::array<char, 65536> block{};
  std::size_t total_bytes = 0;
  while (const std::size_t count = file.read(block)) {
    total_bytes += count;
    if (total_bytes > kMaxFileBytes) reject("{}: the file is above the limit of 2 GiB", path);
    use({block.data(), count});
  }
}

/// A file that has no name until it is whole, so that not even `kill -9` leaves a part of it. NFS has no such files.
class UnnamedFile {
 public:
  explicit UnnamedFile(const fs::path& folder) : file_(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666)) {}
  UnnamedFile(const UnnamedFile&) = delete;
  UnnamedFile& operator=(const UnnamedFile&) = delete;
  ~UnnamedFile() {
    if (exists()) close(file_);
  }

  bool exists() const { return file_ >= 0; }
  fs::path path() const { return fmt::format("/proc/self/fd/{}", file_); }
  bool name(const fs::path& name) const {
    return linkat(AT_FDCWD, path().c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  }

 private:
  int file_;
};

}  // namespace

bool path_exists(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_same_file(const std::string& one, const std::string& other) {
  if (one.empty() || other.empty()) return false;
  std::error_code error;
  const auto resolve = [&](const std::string& path) { return fs::weakly_canonical(fs::absolute(path), error); };
  return fs::equivalent(one, other, error) || (resolve(one) == resolve(other) && !error);
}

std::string read_file(const std::string& path) {
  std::string content;
  // Measured first, so that a refusal costs no memory. A pipe cannot be read twice.
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) {
    std::size_t total_bytes = 0;
    read_blocks(path, [&](std::string_view block) { total_bytes += block.size(); });
    content.reserve(total_bytes);
  }
  read_blocks(path, [&](std::string_view block) { content += block; });
  return content;
}

void write_scratch_file(const std::string& path, std::string_view content) {
  write_stream(path, path, [&](std::ostream& out) { out << content; });
}

std::string extension_of(const std::string& path) {
  const fs::path name = lower_case(path);
  return (name.extension() == ".gz" ? name.stem() : name).extension();
}

void write_file(const std::string& path, const std::function<void(std::ostream&)>& write) {
  std::error_code error;
  const auto write_to = lower_case(path).ends_with(".gz") ? write_gzipped : write_stream;
  if (path_exists(path) && !fs::is_regular_file(path, error)) {
    write_to(path, path, write);  // a pipe or a device must not be replaced
    return;
  }
  const fs::path target = path_exists(path) ? fs::canonical(path) : fs::path(path);
  const fs::path draft = fmt::format("{}.{}.part", target.string(), getpid());
  try {
    const UnnamedFile unnamed(fs::absolute(target).parent_path());
    write_to(unnamed.exists() ? unnamed.path() : draft, path, write);
    sync_to_disk(unnamed.exists() ? unnamed.path() : draft, path);
    if (unnamed.exists()) fs::remove(draft, error);
    if (unnamed.exists() && !unnamed.name(draft)) reject("{}: cannot write: {}", path, std::strerror(errno));
    if (path_exists(target)) fs::permissions(draft, fs::status(target).permissions(), error);
    fs::rename(draft, target, error);
    if (error) reject("{}: cannot write: {}", path, error.message());
    sync_to_disk(fs::absolute(target).parent_path(), path);
  } catch (...) {
    fs::remove(draft, error);
    throw;
  }
}

}  // namespace dagcast
