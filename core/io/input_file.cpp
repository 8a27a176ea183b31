#include "core/io/input_file.hpp"

#include <zlib.h>

#include <array>
#include <cstring>

#include "core/error.hpp"
#include "core/io/files.hpp"

namespace dagcast {

InputFile::InputFile(std::string path) : path_(std::move(path)) {
  if (is_folder(path_)) reject("{}: this is a folder, not a file", path_);
  file_ = gzopen(path_.c_str(), "rbe");
  if (file_ == nullptr) reject("{}: cannot read: {}", path_, std::strerror(errno));
}

InputFile::~InputFile() { gzclose(file_); }

void InputFile::check_state() const {
  int state = Z_OK;
  gzerror(file_, &state);
  if (state == Z_ERRNO) reject("{}: cannot read: {}", path_, std::strerror(errno));
  if (state != Z_OK) reject("{}: the gzip archive is {}", path_, state == Z_BUF_ERROR ? "cut short" : "damaged");
  // Real traces pack ten to thirty times.
  constexpr std::int64_t kLargestRatio = 100;
  constexpr std::int64_t kFreeBytes = std::int64_t{64} << 20;
  if (gztell(file_) > kFreeBytes && gzdirect(file_) == 0 && gzoffset(file_) >= 0 &&
      gztell(file_) > kLargestRatio * gzoffset(file_)) {
    reject("{}: it unpacks to over 64 MiB and over {} times its size, which is the limit; gunzip it if that is right",
           path_, kLargestRatio);
  }
}

std::size_t InputFile::read(std::span<char> block) {
  const std::size_t count = gzfread(block.data(), 1, block.size(), file_);
  check_state();
  return count;
}

bool InputFile::read_line(std::string& line) {
  constexpr std::size_t kLongestLine = std::size_t{1} << 26;
  line.clear();
  std::size_t blocks = 0;
  std::array<char, 4096> block;  // NOLINT(*-member-init)
  while (!line.ends_with('\n') && gzgets(file_, block.data(), block.size()) != nullptr) {
    if (++blocks > kLongestLine / block.size()) reject("{}: a line is above the limit of 64 MiB", path_);
    line += block.data();
  }
  check_state();
  const bool has_any = !line.empty();
  line.erase(line.find_last_not_of("\r\n") + 1);
  return has_any;
}

std::string_view skip_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

}  // namespace dagcast
