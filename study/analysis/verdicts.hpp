#pragma once

#include "study/analysis/analysis.hpp"

namespace dagcast {

// The analysis in words.

/// `names` goes with the contest's members.
Verdict judge(const Analysis& analysis, const Contest& contest, const std::vector<std::string>& names,
              const Metric& metric, double comparisons);

/// Whether ranks, and not the schedulers, placed the tasks of all the members that finished.
bool bypasses_scheduler(const Analysis& analysis, const Contest& contest);
/// For such a contest: no scheduler wins, and the text says how the eviction policies did.
Verdict judge_evictions(const Analysis& analysis, const Contest& contest, const std::vector<std::string>& names,
                        const Metric& metric, double comparisons);

std::vector<Finding> write_headline(const Study& study, const Analysis& analysis);

}  // namespace dagcast
