#pragma once

#include "study/study.hpp"

namespace dagcast {

/// A configuration of the study.
using Point = std::size_t;

/// A study's grid as coordinates, in which like points lie near each other. Each option of a plan is a coordinate.
class Space {
 public:
  explicit Space(const Study& study);

  std::size_t size() const { return study_.configuration_count(); }
  /// By coordinate. An ordered one runs from 0 to 1, and any other has a whole number for each of its choices.
  const std::vector<bool>& is_ordered() const { return is_ordered_; }
  std::vector<double> coordinates(Point point) const;

  /// Points that differ in one coordinate alone, sorted by it.
  struct Line {
    std::vector<Point> points;
    bool is_ordered;
  };
  std::vector<Line> lines_through(Point point) const;

 private:
  struct Axis {
    std::size_t factor;
    std::size_t first_coordinate;
    std::vector<std::vector<double>> columns = {};  // by coordinate, then by level
  };

  void add_column(const std::vector<std::string>& texts);
  void add_plans(const Factor& plans);

  const Study& study_;
  std::vector<Axis> axes_;
  std::vector<bool> is_ordered_;
};

}  // namespace dagcast
