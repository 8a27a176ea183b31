#pragma once

#include <functional>
#include <streambuf>
#include <string_view>
#include <vector>

namespace dagcast {

/// Hands what a stream writes to a function, a block at a time. The function returns false on failure.
class BlockBuffer final : public std::streambuf {
 public:
  explicit BlockBuffer(std::function<bool(std::string_view)> take) : take_(std::move(take)) {
    setp(block_.data(), block_.data() + block_.size());
  }

 private:
  int sync() override {
    const bool is_taken = take_({pbase(), pptr()});
    setp(block_.data(), block_.data() + block_.size());
    return is_taken ? 0 : -1;
  }

  int overflow(int byte) override {
    if (sync() != 0) return traits_type::eof();
    return byte == traits_type::eof() ? 0 : sputc(static_cast<char>(byte));
  }

  std::function<bool(std::string_view)> take_;
  std::vector<char> block_ = std::vector<char>(1 << 16);
};

}  // namespace dagcast
