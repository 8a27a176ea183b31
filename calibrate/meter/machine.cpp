// What the machine is, and its limits: memory bandwidth, the rate of a large product, and power.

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

/// A thread on each of the first cores. They all call `work` once for each call of `run`.
class Team {
 public:
  Team(std::size_t cores, std::function<void(std::size_t core)> work)
      : work_(std::move(work)), meeting_(static_cast<std::ptrdiff_t>(cores) + 1) {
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
    const native::CoreBinding binding(core, core + 1);
    prepare_thread_for_kernels();
    for (meeting_.arrive_and_wait(); !is_over_; meeting_.arrive_and_wait()) {
      work_(core);
      meeting_.arrive_and_wait();
    }
  }

  std::function<void(std::size_t)> work_;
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

// STREAM's triad, on arrays that each core touches first and that no cache holds.
std::vector<double> triad_bytes_per_s(std::size_t cores) {
  const Bytes total_bytes =
      std::min(std::max(8 * this_machine().last_level_cache_bytes, 256 * kMebibyte), available_memory_bytes() / 4);
  const std::size_t length = std::min(total_bytes / cores, 512 * kMebibyte) / (3 * sizeof(double));
  std::vector<std::vector<double>> arrays(cores);
  Team team(cores, [&](std::size_t core) {
    arrays[core].resize(3 * length, 1);
    double* __restrict sums = arrays[core].data();
    const double* __restrict terms = sums + length;
    for (std::size_t i = 0; i < length; ++i) sums[i] = terms[i] + 3 * terms[length + i];
  });
  team.run();
  std::vector<double> rates(kRepeats);
  for (double& rate : rates) rate = static_cast<double>(cores * length * 3 * sizeof(double)) / team.run();
  return rates;
}

}  // namespace

std::string measure_topology() {
  const native::Topology& machine = this_machine();
  std::string lines = note_line("cpu hardware", fmt::format("{}, {} cores", machine.cpu_model, machine.cores.size())) +
                      note_line("cpu libraries", fmt::format("{}, {}, hwloc {}", cpu_library_versions(),
                                                             native::starpu_version(), machine.hwloc_version)) +
                      note_line("cpu date", today()) +
                      sample_line("cpu count", {static_cast<double>(machine.cores.size())}) +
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
  std::string lines;
  for (std::size_t cores = 1; cores <= this_machine().cores.size(); ++cores) {
    lines += sample_line(fmt::format("cpu bytes_per_s {}", cores), triad_bytes_per_s(cores));
  }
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
