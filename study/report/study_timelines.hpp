#pragma once

#include "study/report/report.hpp"
#include "study/sweep/executors.hpp"

namespace dagcast {

/// The setting whose policies differ most; nothing if no run finished.
std::optional<std::size_t> most_telling_setting(const Analysis& analysis);

/// Runs that setting's first seed again, traced. The profiles are kept in the journal's folder for the next time.
std::vector<Timeline> trace_timelines(const Study& study, const Journal& journal, const Analysis& analysis,
                                      unsigned jobs, const Listener& listener);

}  // namespace dagcast
