#pragma once

#include "study/analysis/analysis.hpp"

namespace dagcast {

/// Where the time of each policy that clearly lost went. Nothing if none did.
std::optional<Explanation> explain_gaps(const Study& study, const Analysis& analysis, const Contest& setting);

/// Runs the winner of an explained setting with more memory, with faster links and with no overheads.
void add_gains(const Study& study, Analysis& analysis, std::size_t setting, const Simulator& simulate);

}  // namespace dagcast
