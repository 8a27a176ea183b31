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

double mean_s(const Analysis& analysis, std::size_t configuration) {
  return analysis.configurations[configuration].time_s().value().mean;
}

std::vector<std::size_t> fastest_first(const Analysis& analysis, const Contest& setting) {
  std::vector<std::size_t> members = setting.members;
  std::erase_if(members, [&](std::size_t member) { return !analysis.configurations[member].makespan_s; });
  std::ranges::stable_sort(members, {}, [&](std::size_t member) { return mean_s(analysis, member); });
  return members;
}

}  // namespace

// A lone policy is set against the lower bound.
std::optional<std::size_t> most_telling_setting(const Analysis& analysis) {
  std::optional<std::size_t> chosen;
  std::pair<std::size_t, double> best{0, 0};
  for (std::size_t setting = 0; setting < analysis.settings.size(); ++setting) {
    const std::vector<std::size_t> members = fastest_first(analysis, analysis.settings[setting]);
    if (members.empty()) continue;
    const double least_s =
        members.size() > 1 ? mean_s(analysis, members.front()) : analysis.configurations[members.front()].lower_bound_s;
    const std::pair score(members.size(), least_s > 0 ? mean_s(analysis, members.back()) / least_s : 1);
    if (score > best) std::tie(best, chosen) = std::pair(score, setting);
  }
  return chosen;
}

std::vector<Timeline> trace_timelines(const Study& study, const Journal& journal, const Analysis& analysis,
                                      unsigned jobs, const Listener& listener) {
  std::vector<std::size_t> chosen =
      fastest_first(analysis, analysis.settings[most_telling_setting(analysis).value_or(0)]);
  chosen.resize(std::min(chosen.size(), kMostTimelines));
  std::ranges::sort(chosen);
  std::vector<fs::path> paths;
  ProcessPool pool(jobs);
  for (const std::size_t configuration : chosen) {
    RunRequest request = study.request(configuration * study.runs);
    request.profile_size = profile_size(chosen.size());
    const fs::path path = journal.folder() / fmt::format("{}-{}-{}{}", journal.key(configuration), request.seed,
                                                         request.profile_size, kExtension);
    paths.push_back(path);
    if (path_exists(path)) continue;
    const auto trace = [&] {
      RunResult result = run_in_this_process(load_scenario(request), request);
      journal.inputs().require_unchanged(request);
      return result;
    };
    const auto keep = [&, configuration, path](const ProcessPool::Outcome& outcome) {
      try {
        write_file(path, [&](std::ostream& out) { out << outcome().profile; });
      } catch (const std::runtime_error& error) {
        listener.note(
            fmt::format("warning: the report has no timeline for {}: {}", study.label(configuration), error.what()));
      }
    };
    pool.start(trace, keep, kTracingSlowdown * study.timeout_s);
  }
  pool.finish();

  std::vector<Timeline> timelines;
  for (std::size_t index = 0; index < chosen.size(); ++index) {
    if (path_exists(paths[index])) timelines.push_back({chosen[index], read_file(paths[index])});
  }
  for (const auto& entry : fs::directory_iterator(journal.folder())) {
    if (entry.path().extension() == kExtension && std::ranges::count(paths, entry.path()) == 0)
      fs::remove(entry.path());
  }
  return timelines;
}

}  // namespace dagcast
