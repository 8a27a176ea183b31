#include "sim/model/collectives/stragglers.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace dagcast {

Stragglers::Stragglers(const TaskGraph& whole, const Noise& noise)
    : like_ranks_(whole.annotations().like_ranks),
      is_active_(like_ranks_ > 1 && !noise.is_off()),
      random_(noise.spare_stream()) {}

void Stragglers::note_work(std::uint32_t rank, double deviation_s, double variance_s2, double end_s) {
  Likes& likes = sets_[rank / like_ranks_];
  likes.deviation_s += deviation_s;
  likes.variance_s2 += variance_s2;
  likes.busy_until_s = end_s;
}

Stragglers::Likes& Stragglers::up_to_date(std::uint32_t rank) {
  Likes& likes = sets_[rank / like_ranks_];
  likes.lags_s.resize(like_ranks_);
  const double stddev_s = std::sqrt(std::exchange(likes.variance_s2, 0));
  const double own_s = std::exchange(likes.deviation_s, 0);
  for (std::size_t other = 1; other < like_ranks_ && stddev_s > 0; ++other)
    likes.lags_s[other] += stddev_s * random_.standard_normal() - own_s;
  return likes;
}

// The group's members among the like ranks are evenly spaced, and the other like ranks form groups of the same shape.
void Stragglers::arrive(std::uint32_t rank, const RankGroup& group, double now_s, std::vector<double>& starts_s) {
  const std::vector<double>& lags_s = up_to_date(rank).lags_s;
  const auto is_like = [&](std::uint32_t other) { return other / like_ranks_ == rank / like_ranks_; };
  const std::size_t members = std::ranges::count_if(group, is_like);
  const std::size_t stride = members > 1 ? group[1] - group[0] : 1;
  starts_s.resize(like_ranks_, std::numeric_limits<double>::lowest());
  for (std::size_t block = 0; block < like_ranks_; block += members * stride) {
    for (std::size_t first = block; first < block + stride; ++first) {
      double last_s = starts_s[first];
      for (std::size_t member = 0; member < members; ++member)
        last_s = std::max(last_s, now_s + lags_s[first + member * stride]);
      for (std::size_t member = 0; member < members; ++member) starts_s[first + member * stride] = last_s;
    }
  }
}

void Stragglers::leave(std::uint32_t rank, double now_s, std::span<const double> starts_s) {
  if (sets_[rank / like_ranks_].busy_until_s > now_s) return;
  Likes& likes = up_to_date(rank);
  for (std::size_t other = 1; other < like_ranks_; ++other)
    likes.lags_s[other] = std::max(likes.busy_until_s + likes.lags_s[other] - now_s, starts_s[other] - starts_s[0]);
  likes.busy_until_s = now_s;
}

double Stragglers::join() {
  double last_s = 0;
  for (const auto& [set, likes] : sets_)
    last_s = std::max(last_s, likes.busy_until_s + std::ranges::max(up_to_date(set * like_ranks_).lags_s));
  sets_.clear();
  return last_s;
}

}  // namespace dagcast
