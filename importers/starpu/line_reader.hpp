#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/io/files.hpp"
#include "core/text.hpp"

namespace dagcast::starpu {

/// The lines of one of StarPU's text files as words, without blank lines and comments.
class LineReader {
 public:
  explicit LineReader(const std::string& path) : path_(path), in_(read_file(path)) {}

  /// Empty at the end of the file.
  std::vector<std::string> next() {
    std::vector<std::string> words;
    for (std::string line; words.empty() && std::getline(in_, line);) {
      ++line_number_;
      std::istringstream content(line.substr(0, line.find('#')));
      for (std::string word; content >> word;) words.push_back(word);
    }
    return words;
  }

  std::vector<std::string> require(std::string_view what) {
    std::vector<std::string> words = next();
    if (words.empty()) fail(fmt::format("the file ends where {} should be; it may be truncated", what));
    return words;
  }

  std::string place() const { return fmt::format("{}:{}", path_, line_number_); }
  [[noreturn]] void fail(std::string_view cause) const { reject("{}: {}", place(), cause); }

 private:
  std::string path_;
  std::istringstream in_;
  int line_number_ = 0;
};

}  // namespace dagcast::starpu
