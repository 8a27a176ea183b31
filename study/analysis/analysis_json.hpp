#pragma once

#include "study/paper/paper.hpp"

namespace dagcast {

/// A study's findings.json.
std::string findings_document(const Analysis& analysis, const Paper& paper);

/// What the report's scripts read.
std::string report_data(const Study& study, const Analysis& analysis);

}  // namespace dagcast
