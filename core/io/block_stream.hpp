#pragma once

#include <functional>
#include <ostream>
#include <string_view>
#include <vector>

namespace dagcast {

/// A stream that hands what is written to a function, a block at a time. The function returns false on failure.
class BlockStream : private std::streambuf, public std::ostream {
 public:
  explicit BlockStream(std::function<bool(std::string_view)> take) : std::ostream(this), take_(std::move(take)) {
    setp(block_.data(), block_.data() + block_.size());
  }

 private:
  using Traits = std::char_traits<char>;

  int sync() override {
    const bool is_taken = take_({pbase(), pptr()});
    setp(block_.data(), block_.data() + block_.size());
    return is_taken ? 0 : -1;
  }

  int overflow(int byte) override {
    if (sync() != 0) return Traits::eof();
    return byte == Traits::eof() ? 0 : sputc(static_cast<char>(byte));
  }

  std::function<bool(std::string_view)> take_;
  std::vector<char> block_ = std::vector<char>(1 << 16);
};

}  // namespace dagcast
