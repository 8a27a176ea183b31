// What the machine is, and its limits: memory bandwidth, the rate of a large product, and power.

#include <atomic>
#include <barrier>
#include <thread>

#include "calibrate/excerpt.hpp"
#include "calibrate/kernel_key.hpp"
#include "calibrate/meter/meters.hpp"
#include "calibrate/portable/sample_log.hpp"
#include "calibrate/rapl.hpp"
#include "kernels/cpu/computation.hpp"
#include "sim/engines/native/helper/runner.hpp"
#include "sim/engines/native/helper/topology.hpp"

namespace dagcast::meter {
namespace {

using native::this_machine;

constexpr int kRepeats = 7;
constexpr Bytes kMebibyte = Bytes{1} << 20;

/// A thread on each of so many cores, from the `first` on. They all call `work` once for each call of `run`.
class Team {
 public:
  Team(std::size_t cores, std::function<void(std::size_t core)> work, std::size_t first = 0)
      : work_(std::move(work)), first_(first), meeting_(static_cast<std::ptrdiff_t>(cores) + 1) {
    for (std::size_t core = 0; core < cores; ++core) threads_.emplace_back([this, core] { serve(core); });
  }
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() {
    is_over_ = true;
    meeting_.arrive_and_wait();
  }

  /// Returns the time taken.
  double run() {
    const double start_s = now_s();
    meeting_.arrive_and_wait();
    meeting_.arrive_and_wait();
    return now_s() - start_s;
  }

 private:
  void serve(std::size_t core) {
    const native::CoreBinding binding(first_ + core, first_ + core + 1);
    prepare_thread_for_kernels();
    for (meeting_.arrive_and_wait(); !is_over_; meeting_.arrive_and_wait()) {
      work_(core);
      meeting_.arrive_and_wait();
    }
  }

  std::function<void(std::size_t)> work_;
  std::size_t first_;
  std::barrier<> meeting_;
  bool is_over_ = false;
  std::vector<std::jthread> threads_;
};

/// One call for each core, each on its own data.
class SameKernel {
 public:
  SameKernel(const Operation& operation, std::size_t cores)
      : graph_(make_graph(operation, cores)), computation_(graph_), workspaces_(cores) {
    computation_.fill(1);
  }

  void call(std::size_t core) {
    std::vector<Buffer> buffers;
    for (const Access access : graph_.accesses(core)) buffers.push_back({computation_.home(access.data), true});
    computation_.run(core, buffers, workspaces_[core]);
  }

 private:
  static TaskGraph make_graph(const Operation& operation, std::size_t cores) {
    GraphBuilder builder;
    for (std::size_t core = 0; core < cores; ++core) add_isolated_task(builder, operation);
    return std::move(builder).build();
  }

  TaskGraph graph_;
  Computation computation_;
  std::vector<Workspace> workspaces_;
};

// Without wide vectors, the loop's own instructions would set the rate, and not the cache or the memory.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
void triad(double* sums, const double* terms, std::size_t length) {
#pragma omp simd
  for (std::size_t i = 0; i < length; ++i) sums[i] = terms[i] + 3 * terms[length + i];
}

// STREAM's triad, on arrays that the first cores touch first. As many cores from `first` on then make the passes.
std::vector<double> triad_bytes_per_s(std::size_t cores, Bytes bytes_each, std::size_t first = 0,
                                      std::size_t passes = 1) {
  const std::size_t length = bytes_each / (3 * sizeof(double));
  std::vector<std::vector<double>> arrays(cores);
  Team(cores, [&](std::size_t core) { arrays[core].resize(3 * length, 1); }).run();
  Team team(
      cores,
      [&](std::size_t core) {
        for (std::size_t pass = 0; pass < passes; ++pass) {
          triad(arrays[core].data(), arrays[core].data() + length, length);
          std::atomic_signal_fence(std::memory_order_seq_cst);  // or the compiler would make one pass of them
        }
      },
      first);
  team.run();
  std::vector<double> rates(kRepeats);
  for (double& rate : rates) rate = static_cast<double>(passes * cores * length * 3 * sizeof(double)) / team.run();
  return rates;
}

Bytes uncached_bytes_each(std::size_t cores) {
  const Bytes total_bytes =
      std::min(std::max(8 * this_machine().last_level_cache_bytes, 256 * kMebibyte), available_memory_bytes() / 4);
  return std::min(total_bytes / cores, 512 * kMebibyte);
}

}  // namespace

std::string measure_topology() {
  const native::Topology& machine = this_machine();
  std::string lines = note_line("cpu hardware", fmt::format("{}, {} cores", machine.cpu_model, machine.cores.size())) +
                      note_line("cpu libraries", fmt::format("{}, {}, hwloc {}", cpu_library_versions(),
                                                             native::starpu_version(), machine.hwloc_version)) +
                      note_line("cpu date", today()) +
                      sample_line("cpu count", {static_cast<double>(machine.cores.size())}) +
                      sample_line("cpu hardware_threads", {static_cast<double>(CPU_COUNT(machine.cores.data()))}) +
                      sample_line("cpu sockets", {static_cast<double>(machine.sockets)}) +
                      sample_line("cpu memory_bytes", {static_cast<double>(machine.memory_bytes)});
  try {
    const RaplSensor sensor;
  } catch (const InputError& error) {
    lines += note_line("cpu no_power", error.what());
  }
  return lines;
}

std::string measure_bandwidth() {
  constexpr std::size_t kCachedPasses = 100;
  const native::Topology& machine = this_machine();
  std::string lines;
  for (std::size_t cores = 1; cores <= machine.cores.size(); ++cores)
    lines +=
        sample_line(fmt::format("cpu bytes_per_s {}", cores), triad_bytes_per_s(cores, uncached_bytes_each(cores)));
  if (const Bytes cache_bytes = machine.last_level_cache_bytes / machine.sockets; cache_bytes > 0) {
    // One core may reach only a part of its socket's cache.
    lines += sample_line("cpu cache_bytes", {static_cast<double>(cache_bytes)}) +
             sample_line("cpu cache_bytes_per_s",
                         triad_bytes_per_s(1, std::min(cache_bytes / 4, 8 * kMebibyte), 0, kCachedPasses));
  }
  if (const std::size_t cores = machine.cores.size() / machine.sockets; machine.sockets > 1)
    lines += sample_line("cpu socket_link_bytes_per_s",
                         triad_bytes_per_s(cores, uncached_bytes_each(cores), machine.cores.size() - cores));
  return lines;
}

std::string measure_peaks() {
  std::string lines;
  for (const char* precision : {"fp32", "fp64"}) {
    const Operation product = parse_kernel_key(fmt::format("gemm {} 768x768x768", precision));
    SameKernel kernel(product, 1);
    Team team(1, [&](std::size_t core) { kernel.call(core); });
    std::vector<double> rates(kRepeats);
    for (double& rate : rates) rate = product.work->flops / team.run();
    lines += sample_line(fmt::format("cpu flops_per_s {}", precision), rates);
  }
  return lines;
}

std::string measure_cpu_power(const std::string& key) {
  RaplSensor sensor;
  if (key.empty()) {
    return sample_line("cpu idle_w", measure_power(sensor, [] {
                                       std::this_thread::sleep_for(std::chrono::milliseconds(50));
                                     }).trials_w);
  }
  const Operation operation = parse_kernel_key(key);
  if (!has_cpu_kernel(operation)) return "";
  SameKernel kernel(operation, this_machine().cores.size());
  // Long enough that meeting the other threads does not count.
  constexpr double kIterationS = 0.05;
  Team team(this_machine().cores.size(), [&](std::size_t core) {
    for (const double end_s = now_s() + kIterationS; now_s() < end_s;) kernel.call(core);
  });
  return sample_line("cpu power_w " + key, measure_power(sensor, [&] { team.run(); }).trials_w);
}

}  // namespace dagcast::meter
