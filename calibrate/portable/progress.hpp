#pragma once

#include <chrono>
#include <string>

namespace dagcast {

/// A bar on standard error; in a log, a line for each tenth. Weights are guesses in seconds, which the time that has
/// passed corrects.
class Progress {
 public:
  explicit Progress(double total_weight) : total_weight_(total_weight) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void start(const std::string& what, double weight);
  /// Counts work that was done without a `start`.
  void advance(double weight) { done_weight_ += weight; }

 private:
  double total_weight_;
  double done_weight_ = 0;
  int logged_tenths_ = -1;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace dagcast
