#pragma once

#include <algorithm>
#include <iosfwd>

#include "study/analysis/analysis.hpp"

namespace dagcast {

inline constexpr std::size_t kMostTimelines = 8;

/// The RunRequest::profile_size that keeps a report with this many timelines under 15 MB.
inline std::uint32_t profile_size(std::size_t timelines) { return 140'000 / std::min(timelines, kMostTimelines); }

/// The first seed of a configuration.
struct Timeline {
  std::size_t configuration;
  std::string profile;
};

/// One page that needs no other file and no network. The timelines are of one setting.
void write_report(std::ostream& out, const Study& study, const Analysis& analysis,
                  const std::vector<Timeline>& timelines);

}  // namespace dagcast
