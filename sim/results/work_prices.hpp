#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "sim/scenario/scenario.hpp"

namespace dagcast {

/// A price for one second of a worker of each group, such that one second of the whole machine costs 1. A schedule of
/// length T then buys no more than T, so the tasks' cheapest options add up to a lower bound, whatever the prices.
using Prices = std::vector<double>;

/// The prices that give the highest bound for the mean durations.
Prices best_prices(const Scenario& scenario);

struct Offer {
  GroupId group = kNoId;
  double cost = std::numeric_limits<double>::infinity();
};

template <class Duration>
Offer cheapest_offer(const Prices& prices, GroupSet eligible, Duration duration_s) {
  Offer best;
  for (GroupId group = 0; group < prices.size(); ++group) {
    if (!contains(eligible, group)) continue;
    if (const double cost = prices[group] * duration_s(group); cost < best.cost) best = {group, cost};
  }
  return best;
}

}  // namespace dagcast
