#pragma once

#include <span>
#include <string>

struct gzFile_s;  // NOLINT(readability-identifier-naming)

namespace dagcast {

/// A file that is read from start to end, gzipped or not. Any fault raises an InputError that names it.
class InputFile {
 public:
  explicit InputFile(std::string path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// Returns how many bytes came; fewer than asked only at the end.
  std::size_t read(std::span<char> block);
  /// Without its end. False when there is no more.
  bool read_line(std::string& line);

 private:
  void check_state() const;

  std::string path_;
  gzFile_s* file_;
};

/// Some programs put it at the start of UTF-8 text.
std::string_view skip_byte_order_mark(std::string_view text);

}  // namespace dagcast
