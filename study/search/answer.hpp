#pragma once

#include "study/paper/paper.hpp"
#include "study/search/searcher.hpp"

namespace dagcast {

/// A point that was run with the fresh seeds.
struct Finalist {
  Point point;
  std::string label;
  std::vector<std::optional<Series>> figures;  // as Answer::figures
  bool is_within_limits;
  bool is_tied = false;  // it cannot be told from the best
};

/// What a search found.
struct Answer {
  std::vector<const Figure*> figures;  // those of the goal, and then time and energy
  std::vector<Finalist> finalists;     // the best first, or else the nearest miss
  std::string goal_text;
  std::string text;
  bool power_is_estimate = false;
  std::vector<std::string> warnings;

  bool is_found() const { return !finalists.empty() && finalists.front().is_within_limits; }
};

Answer answer_of(const Logbook& log, const SearchEnd& end);

std::string label_of_point(const Study& study, Point point);
/// simulated, confirmed, pruned, does not fit, failed or timeout
std::string_view status_of(const Visit& visit);
/// The `dagcast run` of a point, for a shell.
std::string command_of(const Study& study, Point point);

}  // namespace dagcast
