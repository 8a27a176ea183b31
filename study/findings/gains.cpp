#include <fmt/core.h>

#include <filesystem>

#include "core/options.hpp"
#include "core/text.hpp"
#include "sim/scenario/deviations.hpp"
#include "study/findings/explanation.hpp"

namespace dagcast {
namespace {

constexpr std::size_t kMostSeeds = 5;

struct WhatIf {
  const char* name;
  const char* words;
  Deviations deviations;
  bool can_matter;
};

// It could not be read again.
bool reads_a_pipe(const RunRequest& request) {
  return std::ranges::any_of(std::array{request.platform, request.workload, request.runtime},
                             [](const std::string& source) {
                               std::error_code ignored;
                               return std::filesystem::is_other(parse_spec(source).name, ignored);
                             });
}

std::string describe(const Gain& gain, const WhatIf& what_if, std::size_t seeds) {
  if (!gain.share) return fmt::format("an unknown share {}, where it did not finish", what_if.words);
  if (*gain.share == 0) return fmt::format("nothing {}", what_if.words);
  if (!gain.is_clear && seeds > 1) return fmt::format("no clear share {}", what_if.words);
  if (*gain.share < 0) return fmt::format("nothing {} (it takes {:.1f}% longer)", what_if.words, -100 * *gain.share);
  return fmt::format("{:.1f}% {}", 100 * *gain.share, what_if.words);
}

}  // namespace

void add_gains(const Study& study, Analysis& analysis, std::size_t setting, const Simulator& simulate) {
  std::optional<Explanation>& explanation = analysis.settings[setting].explanation;
  if (!explanation) return;
  const auto [members, times_s, ranking] = standing_in(analysis, analysis.settings[setting]);
  const Summary& winner = analysis.configurations[members[ranking.best]];
  const RunRequest request = study.request(members[ranking.best] * study.runs);
  if (request.engine != "simgrid" || reads_a_pipe(request)) return;
  const std::vector<WhatIf> what_ifs{
      {"memory", "with twice the memory", {{kMemorySizes, 2}}, winner.evictions > 0},
      {"links", "with links twice as fast", {{kLinkSpeeds, 2}, {kNetworkSpeed, 2}}, winner.transferred_bytes > 0},
      {"overheads", "without overheads", {{kNoOverheads, 1}}, true}};
  std::vector<RunRequest> requests;
  for (const WhatIf& what_if : what_ifs) {
    if (what_if.can_matter) requests.emplace_back(request).deviations = what_if.deviations;
  }
  const std::size_t seeds = std::min(study.runs, kMostSeeds);
  const std::vector<RunRecord> records = simulate(listed_runs(requests, seeds, study.first_seed, study.timeout_s));

  const std::span<const double> before_s = std::span(times_s[ranking.best]).first(seeds);
  std::vector<std::string> phrases;
  std::size_t first = 0;
  for (const WhatIf& what_if : what_ifs) {
    Gain gain{what_if.name, 0};
    if (what_if.can_matter) {
      const std::optional<Series> after_s = summarise(std::span(records).subspan(first, seeds), {}).leading_time_s();
      first += seeds;
      gain.share.reset();
      if (after_s) {
        const PairedDifference saved = paired_difference(before_s, after_s->runs, 1);
        gain = {what_if.name, saved.gap.mean == 0 ? 0 : saved.gap.mean / estimate_mean(before_s).mean, saved.is_clear};
      }
    }
    phrases.push_back(describe(gain, what_if, seeds));
    explanation->gains.push_back(gain);
  }
  explanation->gains_text =
      fmt::format("Of its own time, {} would save {}.", explanation->winner, join_as_list(phrases));
}

}  // namespace dagcast
