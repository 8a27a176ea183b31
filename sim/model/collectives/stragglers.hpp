#pragma once

#include <map>
#include <span>
#include <vector>

#include "sim/scenario/noise.hpp"
#include "sim/scenario/scenario.hpp"

namespace dagcast {

/// Under noise, like ranks drift apart, and a collective waits for the last of them. Only the first of each set runs
/// its kernels. The others have a lag behind it, which grows by a draw for all the kernels since it was last needed.
class Stragglers {
 public:
  Stragglers(const TaskGraph& whole, const Noise& noise);

  /// False where no rank stands for others, or there is no noise.
  bool is_active() const { return is_active_; }

  /// The rank's device is busy until `end_s`, with work that took `deviation_s` longer than its mean.
  void note_work(std::uint32_t rank, double deviation_s, double variance_s2, double end_s);
  /// The rank calls a collective now. `starts_s` is raised to the date at which each like rank's own group is complete.
  void arrive(std::uint32_t rank, const RankGroup& group, double now_s, std::vector<double>& starts_s);
  /// That collective ends now, which brings the ranks that waited for it back together.
  void leave(std::uint32_t rank, double now_s, std::span<const double> starts_s);
  /// All ranks wait for each other, as after the warm-up and at the end. Returns the date at which the last is done.
  double join();

 private:
  struct Likes {
    std::vector<double> lags_s;  // the first is 0
    double deviation_s = 0;      // of the work that the lags do not have yet, as is the next
    double variance_s2 = 0;
    double busy_until_s = 0;
  };

  Likes& up_to_date(std::uint32_t rank);

  std::uint32_t like_ranks_;
  bool is_active_;
  RandomStream random_;
  std::map<std::uint32_t, Likes> sets_;
};

}  // namespace dagcast
