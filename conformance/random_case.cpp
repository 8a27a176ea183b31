#include "conformance/random_case.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/random.hpp"

namespace dagcast::conformance {
namespace {

constexpr Bytes kMegabyte = 1000000;
constexpr std::uint32_t kLargestDatumMb = 4;
constexpr std::uint32_t kMostAccesses = 3;

std::string random_runtime(RandomStream& random) {
  if (random.below(4) == 0) return "";
  std::string text = fmt::format(
      "runtime:\n  pipeline_depth: {}\n  pooled_buffer_size: 1MB\n  host_pinning_per_mib: 20us\n", 1 + random.below(4));
  for (const char* overhead :
       {"submit", "release", "poll", "task", "access", "launch", "transfer", "allocation", "free"}) {
    text += fmt::format("  {}_overhead: {}us\n", overhead, random.below(2) * random.below(300));
  }
  for (const char* habit :
       {"prefetch_evicts", "prefetch_refreshes_recency", "prefetches_share_requests", "eviction_waits_for_kernel",
        "prefetch_takes_ownership", "prefetched_outputs_stay_held", "write_back_blocks_worker",
        "free_waits_for_transfers", "peer_copies_block_uploads", "estimates_assume_contention"}) {
    text += fmt::format("  {}: {}\n", habit, random.below(2) == 0);
  }
  const bool counts_requests = random.below(2) == 0;
  return text + fmt::format(
                    "  scheduler_options: {{darts: {{hears_evictions: {0}}}, dmdar: {{counts_requests: {1}}}, "
                    "dmdas: {{counts_requests: {1}}}}}\n",
                    random.below(2) == 0, counts_requests);
}

void vary(RandomCase& facts, RandomStream& random) {
  using enum RandomCase::Variant;
  if (facts.variant == disk)
    facts.host_bytes = (kMostAccesses * kLargestDatumMb + random.below(2) * random.below(12)) * kMegabyte;
  if (facts.variant == shared_bandwidth) facts.cpus += 2;
  if (facts.variant == cluster) facts.hosts = 2 + random.below(3);
  for (RandomCase::Datum& datum : facts.data) {
    if (facts.variant == cluster && random.below(3) > 0)
      datum.more_fields = random.below(2) == 0 ? fmt::format(", owner: {}", random.below(5))
                                               : fmt::format(", tile: [{}, {}]", random.below(4), random.below(4));
  }
  for (RandomCase::Task& task : facts.tasks) {
    const bool reduces = std::ranges::count(task.accesses, AccessMode::reduce, &Access::mode) > 0;
    const bool is_chosen = random.below(3) == 0;
    if ((facts.variant == cluster || facts.variant == fpgas_with_choices) && is_chosen &&
        (facts.gpus == 0 || task.time_s[1]))
      task.rank = random.below(12);
    if (facts.variant == shared_bandwidth) task.more_fields = fmt::format(", bytes: {}MB", random.below(20));
    if (facts.variant == pruning && !reduces)
      task.more_fields = fmt::format(", score: {}, bound: {}", random.below(10), random.below(12));
    if (facts.variant == unfolding && !reduces && !task.accesses.empty()) {
      std::ranges::stable_sort(task.accesses, {}, &Access::mode);
      task.more_fields = task.accesses[0].mode == AccessMode::read ? ", unfolds: reading" : ", unfolds: writing";
    }
  }
}

std::string platform_additions(const RandomCase& facts) {
  if (facts.variant == RandomCase::Variant::disk)
    return fmt::format("memory: {}B\ndisk: {{bandwidth: {}B/s, latency: 20us, read_ahead: {}}}\n", facts.host_bytes,
                       RandomCase::kDiskBytesPerS, facts.data.size() % 8);
  if (facts.hosts == 1) return "";
  return fmt::format(
      "cluster: {{nodes: {}, network: {{bandwidth: {}B/s, latency: 5us, idle_power: 0W, busy_power: 0W{}}}}}\n",
      facts.hosts, RandomCase::kNetworkBytesPerS,
      facts.has_peer_links ? ", topology: fat-tree, down: [2, 2], up: [1, 1]" : "");
}

constexpr const char* kUnfoldings = R"(unfoldings:
  reading:
    parts: {a: {of: 0, size: 1MB}, b: {of: 0, size: 2MB}}
    tasks: [{read: a, time: &short {cpu: 200us, gpu: 100us}}, {read: [a, b], time: *short}]
  writing:
    parts: {a: {of: 0, size: 1MB}, b: {of: 0, size: 2MB}}
    tasks: [{write: a, time: *short}, {read: a, update: b, time: *short}, {update: a, time: *short}]
)";

}  // namespace

RandomCase::RandomCase(std::uint64_t seed, Variant kind) : variant(kind) {
  RandomStream random(seed);
  gpus = random.below(4);
  cpus = gpus == 0 ? 1 + random.below(3) : random.below(3);
  // From room for just the largest task to room for most of the data.
  gpu_bytes = (kMostAccesses * kLargestDatumMb + random.below(3) * random.below(12)) * kMegabyte;
  has_peer_links = random.below(2) == 0;
  runtime = random_runtime(random);

  data.resize(4 + random.below(20));
  for (Datum& datum : data) datum = {random.below(kLargestDatumMb + 1) * kMegabyte, random.below(3) == 0};
  std::vector<bool> has_value(data.size());
  std::vector<AccessMode> last_mode(data.size(), AccessMode::read);
  tasks.resize(20 + random.below(100));
  for (TaskId id = 0; id < tasks.size(); ++id) {
    Task& task = tasks[id];
    task.time_s = {(1 + random.below(40)) * 1e-4, (1 + random.below(10)) * 1e-4};
    if (cpus > 0 && gpus > 0 && random.below(3) == 0) task.time_s.at(random.below(2)).reset();
    task.priority = static_cast<int>(random.below(5)) - 2;
    for (std::uint32_t left = random.below(kMostAccesses + 1); left > 0; --left) {
      const DataId datum = random.below(data.size());
      if (std::ranges::find(task.accesses, datum, &Access::data) != task.accesses.end()) continue;
      // Repeating a mode makes groups of reads, accumulations and reductions.
      AccessMode mode = random.below(2) == 0 ? last_mode[datum] : static_cast<AccessMode>(random.below(5));
      const bool needs_value = mode == AccessMode::read || mode == AccessMode::update;
      if (needs_value && data[datum].temporary && !has_value[datum]) mode = AccessMode::write;
      has_value[datum] = true;
      task.accesses.push_back({datum, last_mode[datum] = mode});
    }
    if (id > 0 && random.below(8) == 0) task.after.push_back(random.below(id));
    if (random.below(8) == 0) task.wont_use.push_back(random.below(data.size()));
  }
  vary(*this, random);
}

std::string RandomCase::platform_text() const {
  return fmt::format(R"(base_power: {}W
buses: {{pci: {{bandwidth: 9GB/s}}}}
devices:
  cpu: {{kind: cpu, count: {}, sockets: 2, idle_power: {}W, busy_power: {}W{}}}
  gpu:
    kind: {}
    count: {}
    memory: {}B
    link: {{bandwidth: 6GB/s, latency: 10us, via: [pci]}}
    {}
    idle_power: {}W
    busy_power: {}W
{})",
                     kBasePowerW, cpus, kIdlePowerW[0], kBusyPowerW[0],
                     variant == Variant::shared_bandwidth
                         ? ", memory_bandwidth: 10GB/s, shares_bandwidth: true, socket_link_bandwidth: 2GB/s"
                         : "",
                     variant == Variant::fpgas_with_choices ? "fpga" : "gpu", gpus, gpu_bytes,
                     has_peer_links ? "peer_link: {bandwidth: 20GB/s, latency: 5us}" : "", kIdlePowerW[1],
                     kBusyPowerW[1], runtime + platform_additions(*this));
}

std::string RandomCase::graph_text() const {
  constexpr std::array kModeKeys{"read", "write", "update", "accumulate", "reduce"};
  std::string text = std::string(variant == Variant::unfolding ? kUnfoldings : "") + "data:\n";
  for (DataId id = 0; id < data.size(); ++id) {
    text += fmt::format("  d{}: {{size: {}B, temporary: {}, merge_time: {{cpu: 300us, gpu: 50us}}{}}}\n", id,
                        data[id].bytes, data[id].temporary, data[id].more_fields);
  }
  text += "tasks:\n";
  for (TaskId id = 0; id < tasks.size(); ++id) {
    const Task& task = tasks[id];
    text += fmt::format("  - {{name: t{}, priority: {}, time: {{", id, task.priority);
    if (task.time_s[0]) text += fmt::format("cpu: {}s,", *task.time_s[0]);
    if (task.time_s[1] && variant == Variant::fpgas_with_choices) {
      text += fmt::format("gpu: [{}s, {}s],", 2 * *task.time_s[1], *task.time_s[1]);
    } else if (task.time_s[1]) {
      text += fmt::format("gpu: {}s,", *task.time_s[1]);
    }
    text += "}" + task.more_fields + (task.rank ? fmt::format(", rank: {}", *task.rank) : "");
    for (std::size_t mode = 0; mode < kModeKeys.size(); ++mode) {
      std::string names;
      for (const Access access : task.accesses) {
        if (access.mode == static_cast<AccessMode>(mode)) names += fmt::format("d{},", access.data);
      }
      if (!names.empty()) text += fmt::format(", {}: [{}]", kModeKeys.at(mode), names);
    }
    for (const TaskId before : task.after) text += fmt::format(", after: t{}", before);
    for (const DataId datum : task.wont_use) text += fmt::format(", wont_use: d{}", datum);
    text += "}\n";
  }
  return text;
}

}  // namespace dagcast::conformance
