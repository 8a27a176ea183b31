#pragma once

#include "study/analysis/analysis.hpp"

namespace dagcast {

/// What the report's scripts read.
std::string report_data(const Study& study, const Analysis& analysis);

}  // namespace dagcast
