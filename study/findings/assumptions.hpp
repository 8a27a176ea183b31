#pragma once

#include "study/analysis/analysis.hpp"

namespace dagcast {

/// Figures of the model that may be wrong together.
struct Assumption {
  std::string name;
  std::string deviation;  // its key
  double error;           // nine held-out measurements in ten were within this factor
  std::string advice;     // what would settle it
};

/// The kernel costs and link speeds that a setting's finished policies rest on.
std::vector<Assumption> list_assumptions(const Study& study, const Analysis& analysis, const Standing& standing);

/// The built-in runtimes that could run the schedulers in place of `own`.
std::vector<std::string> other_runtimes(const std::string& own);

}  // namespace dagcast
