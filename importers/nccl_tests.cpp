// The output of NVIDIA's nccl-tests, as curves for the collectives of a platform's GPUs.

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "core/text.hpp"
#include "core/units.hpp"
#include "importers/importer.hpp"
#include "importers/load.hpp"
#include "importers/nccl_tests/fit.hpp"
#include "platforms/collective_routes.hpp"

namespace dagcast {
namespace {

using namespace nccl_tests;
using Kind = Collective::Kind;

// Above the first, a run does not show the latency, and below the second, not the bandwidth.
constexpr double kLargestSmallBytes = 1 << 20;
constexpr double kSmallestLargeBytes = 8 << 20;

/// What a run measured: its collective, ranks and nodes.
using Subject = std::tuple<Kind, std::uint32_t, std::uint32_t>;

std::optional<Kind> kind_of(const Run& run, const std::string& path, const Options& options) {
  if (!run.program.empty()) return kind_named_in(run.program);
  if (run.kinds.size() < 2) return run.kinds.empty() ? std::nullopt : std::optional(run.kinds.front());
  const std::optional<Kind> named = options.given("kind")
                                        ? options.parse("kind", parse_collective)
                                        : kind_named_in(std::filesystem::path(path).filename().string());
  if (std::ranges::find(run.kinds, named) != run.kinds.end()) return named;
  if (run.kinds.front() == Kind::all_reduce && run.is_checked_in_place) return Kind::all_reduce;
  reject(
      "this version of nccl-tests does not say which collective it ran, and its columns fit {0} or {1}; give it, as in "
      "kind={0}",
      collective_name(run.kinds.front()), collective_name(run.kinds.back()));
}

Subject subject_of(const Run& run, Kind kind) {
  const auto nodes = static_cast<std::uint32_t>(std::set(run.hosts.begin(), run.hosts.end()).size());
  if (run.hosts.size() < 2)
    reject("it lists {} 'Rank' lines, and a collective needs two ranks or more", run.hosts.size());
  if (run.hosts.size() % nodes != 0)
    reject("its {} ranks are not spread evenly over its {} nodes", run.hosts.size(), nodes);
  // Every rank sends to the next at once, and the slowest pair sets the time.
  return kind == Kind::send ? Subject{kind, 2, std::min(nodes, 2U)} : Subject{kind, run.hosts.size(), nodes};
}

// The time for a byte if the links were used in full, with the ranks on the first GPUs of each node.
double ideal_s_per_byte(Platform platform, DeviceGroup gpus, const Subject& subject) {
  const auto [kind, ranks, nodes] = subject;
  if (nodes > 1 && !platform.cluster.network)
    reject("it ran on {} nodes, so the platform needs a cluster.network", nodes);
  gpus.count = std::max(gpus.count, ranks / nodes);
  gpus.collectives.clear();
  platform.groups = {gpus};
  platform.cluster = {nodes, {}, platform.cluster.network};
  RankGroup group;
  for (std::uint32_t rank = 0; rank < ranks; ++rank)
    group.push_back(rank / (ranks / nodes) * gpus.count + rank % (ranks / nodes));
  const Machine machine = Machine::whole(std::move(platform));
  CollectiveRoutes routes = route_collective(machine, machine.seats(), {kind}, group);
  return bottleneck_s_per_byte(machine, routes);
}

void calibrate(Platform& platform, DeviceGroup& gpus, const Subject& subject, const std::vector<Timing>& timings,
               Imported& report) {
  const auto [kind, ranks, nodes] = subject;
  const auto [smallest, largest] = std::ranges::minmax(timings, {}, &Timing::size_bytes);
  const std::string name = fmt::format("{} on {} ranks{}", collective_name(kind), ranks,
                                       nodes > 1 ? fmt::format(" of {} nodes", nodes) : "");
  if (largest.size_bytes < kSmallestLargeBytes)
    reject("the sizes of {} are too small to show its bandwidth; run it with -b 1K -e 1G -f 2", name);
  const double sent = sent_share({kind}, ranks);
  const bool shows_latency = smallest.size_bytes <= kLargestSmallBytes && timings.size() > 2;
  const CollectiveCurve* known = nearest_curve(gpus.collectives, kind, ranks, nodes > 1);
  const Line line = shows_latency
                        ? fit_line(timings)
                        : fit_slope(timings, known == nullptr ? Line{}
                                                              : Line{known->latency_s, 0,
                                                                     static_cast<double>(known->ramp_bytes) / sent});
  if (line.s_per_byte <= 0) reject("the times of {} do not grow with its size", name);
  if (!shows_latency)
    report.assumed.push_back(fmt::format("{} has no small sizes, so its latency and ramp are {}", name,
                                         known == nullptr ? "zero" : "the platform's"));

  const CollectiveCurve curve{kind,
                              ranks,
                              nodes,
                              line.latency_s,
                              ideal_s_per_byte(platform, gpus, subject) / line.s_per_byte,
                              static_cast<Bytes>(line.ramp_bytes * sent)};
  std::erase_if(gpus.collectives, [&](const CollectiveCurve& other) {
    return Subject{other.kind, other.ranks, other.nodes} == subject;
  });
  gpus.collectives.push_back(curve);
  report.found.push_back(
      fmt::format("{}: {} timings, a latency of {} and a bus bandwidth of {:.4g} GB/s, {:.0f}% of the platform's "
                  "links; the curve is {:.1f}% off at the median",
                  name, timings.size(), format_seconds(curve.latency_s), sent / line.s_per_byte / 1e9,
                  100 * curve.efficiency, 100 * typical_error(timings, line)));
}

Imported read(const std::string& path, const Options& options) {
  if (!options.given("platform"))
    reject("{}: say which platform these timings are of, as in {}:platform=dgx-h100", path, path);
  Platform platform = options.parse("platform", [](const std::string& source) { return load_platform(source); });
  const auto gpus = std::ranges::find_if(
      platform.groups, [](const DeviceGroup& group) { return group.kind == DeviceKind::gpu && group.memory_bytes; });
  if (gpus == platform.groups.end()) options.fail("platform", "it has no GPU with a memory of its own");

  Imported report;
  std::map<Subject, std::vector<Timing>> timings;
  for (const Run& run : read_runs(path)) {
    with_place([&] { return fmt::format("{}:{}", path, run.line); },
               [&] {
                 if (const std::optional<Kind> kind = kind_of(run, path, options)) {
                   std::ranges::copy(run.timings, std::back_inserter(timings[subject_of(run, *kind)]));
                 } else {
                   report.assumed.push_back(fmt::format(
                       "{} is left out: dagcast has no such collective",
                       run.program.empty() ? fmt::format("the run at line {}", run.line) : quote(run.program)));
                 }
               });
  }
  if (timings.empty()) reject("{}: it has no table of timings of a collective that dagcast has", path);
  for (const auto& entry : timings)
    with_place([&] { return path; }, [&] { calibrate(platform, *gpus, entry.first, entry.second, report); });
  report.assumed.emplace_back("other collectives keep the platform's curves, or take the nearest");
  std::erase_if(platform.sources, [](const auto& source) { return source.first == "own collectives"; });
  platform.sources.emplace_back("own collectives", "fitted to the output of nccl-tests");
  report.platform = std::move(platform);
  return report;
}

bool recognises(const std::string& /*path*/, std::string_view head) {
  return has_text(head, "# nThread ") && has_text(head, " nGpus ");
}

}  // namespace

ImporterInfo nccl_tests_importer() {
  return {"nccl-tests",
          "the output of nccl-tests",
          {{"platform", "", "whose collectives it calibrates: a preset or a file"},
           {"kind", "", "of the collective, where the output leaves a doubt"}},
          recognises,
          nullptr,
          read};
}

}  // namespace dagcast
