#include "study/report/study_timelines.hpp"

#include <ostream>

#include "core/io/files.hpp"
#include "importers/load_scenario.hpp"
#include "sim/engine.hpp"
#include "study/batch.hpp"

namespace dagcast {
namespace {

namespace fs = std::filesystem;

constexpr const char* kExtension = ".timeline";
constexpr double kTracingSlowdown = 5;

// Its finished policies, the fastest first if they are too many. A lone policy is set against the lower bound.
std::vector<std::size_t> most_telling(const Analysis& analysis) {
  const auto mean_s = [&](std::size_t configuration) {
    return analysis.configurations[configuration].time_s().value().mean;
  };
  std::vector<std::size_t> chosen;
  std::pair<std::size_t, double> best{0, 0};
  for (const Contest& setting : analysis.settings) {
    std::vector<std::size_t> members = setting.members;
    std::erase_if(members, [&](std::size_t member) { return !analysis.configurations[member].makespan_s; });
    if (members.empty()) continue;
    std::ranges::stable_sort(members, {}, mean_s);
    const double least_s =
        members.size() > 1 ? mean_s(members.front()) : analysis.configurations[members.front()].lower_bound_s;
    const std::pair score(members.size(), least_s > 0 ? mean_s(members.back()) / least_s : 1);
    if (score > best) std::tie(best, chosen) = std::pair(score, members);
  }
  chosen.resize(std::min(chosen.size(), kMostTimelines));
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace

std::vector<Timeline> trace_timelines(const Sweep& sweep, const Analysis& analysis, unsigned jobs) {
  const std::vector<std::size_t> chosen = most_telling(analysis);
  std::vector<fs::path> paths;
  ProcessPool pool(jobs);
  for (const std::size_t configuration : chosen) {
    RunRequest request = sweep.study.request(configuration * sweep.study.runs);
    request.profile_size = profile_size(chosen.size());
    const fs::path path = sweep.journal.folder() / fmt::format("{}-{}-{}{}", sweep.journal.key(configuration),
                                                               request.seed, request.profile_size, kExtension);
    paths.push_back(path);
    if (path_exists(path)) continue;
    const auto trace = [&] {
      RunResult result = run_in_this_process(load_scenario(request), request);
      sweep.inputs.require_unchanged(request);
      return result;
    };
    const auto keep = [&sweep, configuration, path](const ProcessPool::Outcome& outcome) {
      try {
        write_file(path, [&](std::ostream& out) { out << outcome().profile; });
      } catch (const std::runtime_error& error) {
        sweep.listener.note(fmt::format("warning: the report has no timeline for {}: {}",
                                        sweep.study.label(configuration), error.what()));
      }
    };
    pool.start(trace, keep, kTracingSlowdown * sweep.study.timeout_s);
  }
  pool.finish();

  std::vector<Timeline> timelines;
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    if (path_exists(paths[index])) timelines.push_back({chosen[index], read_file(paths[index])});
  }
  for (const auto& entry : fs::directory_iterator(sweep.journal.folder())) {
    if (entry.path().extension() == kExtension && std::ranges::count(paths, entry.path()) == 0)
      fs::remove(entry.path());
  }
  return timelines;
}

}  // namespace dagcast
