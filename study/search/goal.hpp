#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/result.hpp"

namespace dagcast {

class Field;
struct Study;

struct Tariff {
  std::optional<double> per_kwh;
  std::optional<double> per_gpu_hour;
};

/// A figure of a run that a search can aim at or limit.
struct Figure {
  std::string_view name;
  std::string_view unit;
  std::optional<double> (*of)(const RunResult& result, const Tariff& prices);
  double (*parse)(std::string_view text);
  std::string (*format)(double value);
  bool is_bounded = false;     // by least_time_s
  bool follows_batch = false;  // it is of one step, so a smaller batch looks better
};

/// A figure, or the value of a varied path, to be kept low or high.
struct Aim {
  std::string name;
  const Figure* figure = nullptr;
  std::size_t factor = 0;  // of the study, if there is no figure
  bool is_upward = false;
};

struct Limit {
  Aim aim;
  std::string text;
  double value = 0;
  bool is_relative = false;  // the value is then a multiple of the best that any point reaches
};

/// The block `search` of a study file.
struct Goal {
  Aim objective;
  std::vector<Limit> limits;
  Tariff prices;
  std::size_t most_points = 0;  // this and the next are 0 to follow from the size of the space
  std::size_t points_per_round = 0;
  std::string place;
};

Goal read_goal(const Field& block, const Study& study);

/// Time, as a comparison ranks by it, and energy.
const Figure& time_figure();
const Figure& energy_figure();

}  // namespace dagcast
