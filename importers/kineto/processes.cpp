#include "importers/kineto/processes.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

namespace dagcast::kineto {
namespace {

// Work follows its own launch most closely, on the whole. A launch that is missing, or later than the work, is a bad
// sign.
std::uint32_t likeliest_process(const std::vector<const GpuWork*>& track,
                                const std::map<std::uint32_t, std::map<std::int64_t, double>>& launches_us,
                                const std::set<std::uint32_t>& taken) {
  constexpr double kClockGapUs = 100;
  std::tuple<std::size_t, bool, double, std::uint32_t> best{SIZE_MAX, true, 0, 0};
  for (const auto& [process, dates_us] : launches_us) {
    std::size_t unexplained = 0;
    double least_delay_us = INFINITY;
    for (const GpuWork* work : track) {
      const auto launch = dates_us.find(work->correlation);
      if (launch == dates_us.end() || launch->second > work->start_us + kClockGapUs) {
        ++unexplained;
      } else {
        least_delay_us = std::min(least_delay_us, std::abs(work->start_us - launch->second));
      }
    }
    best = std::min(best, {unexplained, taken.contains(process), least_delay_us, process});
  }
  return std::get<3>(best);
}

}  // namespace

std::vector<Profile> split_by_process(Profile profile) {
  std::map<std::uint32_t, std::map<std::int64_t, double>> launches_us;  // by process and correlation
  std::vector<Profile> parts;
  if (std::ranges::all_of(profile.calls,
                          [&](const Span& call) { return call.process == profile.calls.front().process; })) {
    parts.push_back(std::move(profile));
    return parts;
  }
  for (const Span& call : profile.calls) launches_us[call.process].emplace(call.correlation, call.start_us);
  std::map<std::pair<std::uint32_t, std::int64_t>, std::vector<const GpuWork*>> tracks;
  for (const GpuWork& work : profile.gpu_work) tracks[{work.process, work.stream.first}].push_back(&work);

  std::map<std::uint32_t, Profile> by_process;
  std::set<std::uint32_t> taken;
  for (const auto& [track, all_work] : tracks) {
    const std::uint32_t process = likeliest_process(all_work, launches_us, taken);
    taken.insert(process);
    Profile& part = by_process[process];
    for (const GpuWork* work : all_work) part.gpu_work.push_back(*work);
    for (const SyncRecord& sync : profile.syncs) {
      if (sync.process == track.first) part.syncs.push_back(sync);
    }
  }
  for (const Span& call : profile.calls) {
    if (by_process.contains(call.process)) by_process.at(call.process).calls.push_back(call);
  }
  for (Operator& op : profile.operators) {
    if (by_process.contains(op.process)) by_process.at(op.process).operators.push_back(std::move(op));
  }
  for (auto& entry : by_process) {
    Profile& part = parts.emplace_back(std::move(entry.second));
    std::ranges::stable_sort(part.gpu_work, {}, &Span::start_us);
    std::tie(part.names, part.devices, part.steps, part.start_us, part.end_us, part.warnings) =
        std::tie(profile.names, profile.devices, profile.steps, profile.start_us, profile.end_us, profile.warnings);
  }
  return parts;
}

}  // namespace dagcast::kineto
