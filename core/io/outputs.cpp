#include "core/io/outputs.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>
#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>

#include "core/error.hpp"
#include "core/io/block_buffer.hpp"
#include "core/io/files.hpp"
#include "core/io/input_file.hpp"
#include "core/options.hpp"

namespace dagcast {
namespace {

constexpr std::string_view kSealWords = "written by dagcast, CRC-32 ";
/// By Seal.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kSealFrames{
    {{"# ", "\n"}, {"<!-- ", " -->\n"}, {R"(,"seal": ")", "\"}\n"}}};
constexpr std::size_t kLongestSeal = 64;

uLong add_to_checksum(uLong checksum, std::string_view bytes) {
  return crc32_z(checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string seal_text(const std::pair<std::string_view, std::string_view>& frame, uLong checksum) {
  return fmt::format("{}{}{:08x}{}", frame.first, kSealWords, checksum, frame.second);
}

// A pipe or a device is written to, and not replaced.
bool holds_something(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && std::filesystem::file_size(path, ignored) > 0;
}

bool lies_in(const std::string& path, const std::string& folder) {
  std::error_code ignored;
  for (auto place = std::filesystem::canonical(path, ignored); place.has_relative_path(); place = place.parent_path()) {
    if (is_same_file(place, folder)) return true;
  }
  return false;
}

}  // namespace

bool is_sealed(const std::string& path) {
  std::string tail;
  uLong checksum = 0;
  try {
    InputFile file(path);
    std::vector<char> block(1 << 16);
    while (const std::size_t count = file.read(block)) {
      tail.append(block.data(), count);
      const std::size_t passed = tail.size() - std::min(tail.size(), kLongestSeal);
      checksum = add_to_checksum(checksum, std::string_view(tail).substr(0, passed));
      tail.erase(0, passed);
    }
  } catch (const InputError&) {
    return false;
  }
  return std::ranges::any_of(kSealFrames, [&](const auto& frame) {
    const std::size_t start = tail.size() - std::min(tail.size(), seal_text(frame, 0).size());
    return tail.substr(start) == seal_text(frame, add_to_checksum(checksum, tail.substr(0, start)));
  });
}

Outputs::Outputs(const std::vector<std::string>& inputs, bool force) : force_(force) {
  for (const std::string& input : inputs) {
    if (std::string path = parse_spec(input).name; path_exists(path)) inputs_.push_back(std::move(path));
  }
}

void Outputs::claim(const std::string& flag, const std::string& path,
                    const std::function<bool(const std::string&)>& is_ours) {
  if (path.empty()) return;
  if (is_folder(path)) reject("{} {}: that is a folder", flag, path);
  if (path_exists(path) && !std::filesystem::is_regular_file(path)) return;
  for (const std::string& input : inputs_) {
    if (lies_in(path, input)) reject("{} {}: that is one of the command's own inputs", flag, path);
  }
  for (const Claim& other : claims_) {
    if (is_same_file(other.path, path)) reject("{} {}: {} names that file too", flag, path, other.flag);
  }
  claims_.push_back({flag, path});
  const std::string extension = extension_of(path);
  for (const char* packed : {".bz2", ".xz", ".zip", ".zst"}) {
    if (extension == packed) reject("{} {}: only a name that ends in .gz is compressed", flag, path);
  }
  if (!force_ && holds_something(path) && !is_ours(path))
    reject("{} {}: dagcast did not write that file, or it has been changed since; add --force to replace it", flag,
           path);
}

void write_output(const std::string& path, Seal seal, bool force, const std::function<void(std::ostream&)>& write) {
  write_file(path, [&](std::ostream& file) {
    uLong checksum = 0;
    BlockBuffer blocks([&](std::string_view block) {
      checksum = add_to_checksum(checksum, block);
      return static_cast<bool>(file << block);
    });
    std::ostream out(&blocks);
    write(out);
    out.flush();
    file << seal_text(kSealFrames.at(static_cast<std::size_t>(seal)), checksum);
    if (file) Outputs({}, force).claim("the output", path);
  });
}

FileLock::FileLock(std::string path, const std::string& refusal)
    : path_(std::move(path)), file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (file_ < 0) reject("{}: cannot write: {}", path_, std::strerror(errno));
  // A lock of the process, which the runs that it forks do not share.
  if (lockf(file_, F_TLOCK, 0) == 0 || (errno != EAGAIN && errno != EACCES)) return;
  close(file_);
  throw InputError(refusal);
}

FileLock::~FileLock() {
  unlink(path_.c_str());
  close(file_);
}

}  // namespace dagcast
