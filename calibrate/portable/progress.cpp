#include "calibrate/portable/progress.hpp"

#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <utility>

namespace dagcast {
namespace {

constexpr int kBarWidth = 20;
constexpr const char* kClearLine = "\r\033[K";

// "[######--------------]  30%  1:10 left  what"
std::string progress_text(double share, double left_s, const std::string& what) {
  std::string bar(static_cast<std::size_t>(share * kBarWidth), '#');
  bar.resize(kBarWidth, '-');
  const long seconds = std::lround(left_s);
  std::array<char, 80> line{};  // a longer line would wrap, and could not be overwritten
  std::snprintf(line.data(), line.size(), "[%s] %3.0f%%  %ld:%02ld left  %.36s", bar.c_str(), 100 * share, seconds / 60,
                seconds % 60, what.c_str());
  return line.data();
}

}  // namespace

Progress::~Progress() {
  if (isatty(STDERR_FILENO) != 0) std::fputs(kClearLine, stderr);
}

void Progress::start(const std::string& what, double weight) {
  const double passed_s = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  const double share = done_weight_ / total_weight_;
  // One second of each stands for the guess, so that a first short job does not decide.
  const double pace = (passed_s + 1) / (done_weight_ + 1);
  const std::string line = progress_text(share, pace * (total_weight_ - done_weight_), what);
  done_weight_ += weight;
  if (isatty(STDERR_FILENO) != 0) {
    std::fprintf(stderr, "%s%s", kClearLine, line.c_str());
  } else if (const int tenths = static_cast<int>(10 * share); std::exchange(logged_tenths_, tenths) != tenths) {
    std::fprintf(stderr, "%s\n", line.c_str());
  }
}

}  // namespace dagcast
