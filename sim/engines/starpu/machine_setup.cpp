#include "sim/engines/starpu/machine_setup.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/text.hpp"
#include "platforms/files/runtime_file.hpp"

namespace dagcast::starpu {
namespace {

constexpr Bytes kMebibyte = Bytes{1} << 20;
constexpr int kDeepestPipeline = 4;

std::size_t gpu_count(const Machine& machine) { return machine.nodes().size() - 1; }

// StarPU counts memory in whole mebibytes. Rounding up keeps a task that just fits from deadlocking.
std::string mebibytes(Bytes bytes) {
  return std::to_string(std::clamp<Bytes>(bytes / kMebibyte + (bytes % kMebibyte != 0 ? 1 : 0), 1, INT32_MAX));
}

void check_devices(const Machine& machine) {
  for (const DeviceGroup& group : machine.groups()) {
    if (group.count > 0 && group.kind != DeviceKind::cpu && group.kind != DeviceKind::gpu)
      reject("devices.{}.kind: StarPU is set up for CPUs and GPUs only", group.name);
    if (group.count > 0 && group.shares_bandwidth)
      reject("devices.{0}: StarPU's kernels do not contend; add --set devices.{0}.shares_bandwidth=false", group.name);
    if (group.count == 0 || group.memory_bytes.has_value() == (group.kind == DeviceKind::gpu)) continue;
    reject("devices.{}.memory: in StarPU a GPU has its own memory and a CPU has none", group.name);
  }
  const std::size_t gpus = gpu_count(machine);
  const std::size_t peer_routes = machine.routes().size() - 2 * gpus;
  if (peer_routes != 0 && peer_routes != gpus * (gpus - 1)) {
    reject(
        "links: StarPU needs a peer link between all pairs of GPUs or between none, but {} of {} directions have one",
        peer_routes, gpus * (gpus - 1));
  }
}

/// Settings that StarPU can set to its own values or to 0, together.
struct Switch {
  const char* variable;
  std::vector<std::string_view> keys;
};

void describe_runtime(const RuntimeSettings& settings, MachineSetup& setup) {
  const auto as_map = [](const RuntimeSettings& values) {
    const auto pairs = spell_settings(values);
    return std::map<std::string, std::string, std::less<>>(pairs.begin(), pairs.end());
  };
  auto wanted = as_map(settings);
  const auto when_on = as_map(built_in_runtime("starpu"));
  const auto when_off = as_map({});
  const std::array switches{
      Switch{"STARPU_SIMGRID_TASK_SUBMIT_COST", {"submit_overhead"}},
      Switch{"STARPU_SIMGRID_TASK_PUSH_COST", {"release_overhead"}},
      Switch{"STARPU_SIMGRID_FETCHING_INPUT_COST", {"access_overhead"}},
      Switch{"STARPU_SIMGRID_CUDA_QUEUE_COST", {"launch_overhead", "transfer_overhead"}},
      Switch{"STARPU_SIMGRID_CUDA_MALLOC_COST", {"allocation_overhead", "free_overhead", "host_pinning_per_mib"}},
      Switch{"STARPU_SUBALLOCATOR", {"pooled_buffer_size"}}};
  for (const Switch& one : switches) {
    const auto is = [&](const auto& values) {
      return std::ranges::all_of(
          one.keys, [&](std::string_view key) { return wanted.find(key)->second == values.find(key)->second; });
    };
    if (!is(when_on) && !is(when_off)) {
      std::vector<std::string> own;
      for (const std::string_view key : one.keys)
        own.push_back(fmt::format("runtime.{}={}", key, when_on.find(key)->second));
      reject("StarPU can only have {}, or 0{}; --runtime starpu has them all", join(own, " with "),
             own.size() > 1 ? " for them all" : "");
    }
    setup.variables[one.variable] = is(when_on) ? "1" : "0";
    for (const std::string_view key : one.keys) wanted.erase(wanted.find(key));
  }
  std::vector<std::string> kept;
  if (settings.pipeline_depth > kDeepestPipeline) {
    if (!settings.starpu_may_override) reject("runtime.pipeline_depth: StarPU's limit is {}", kDeepestPipeline);
    kept.push_back(fmt::format("pipeline_depth={}", kDeepestPipeline));
  }
  setup.variables["STARPU_CUDA_PIPELINE"] = std::to_string(std::min(settings.pipeline_depth, kDeepestPipeline));
  wanted.erase("starpu_may_override");
  // Our own schedulers heed these on any engine.
  for (const char* key : {"scheduler_options", "unfold_below"}) wanted.erase(key);
  wanted.erase("pipeline_depth");
  wanted.erase("estimates_assume_contention");  // the bandwidth matrix carries it

  for (const auto& [key, value] : wanted) {
    const std::string& fixed = when_on.at(key);
    if (value == fixed) continue;
    if (settings.given_keys.contains(key) && !settings.starpu_may_override)
      reject("runtime.{}: StarPU always has {}, not {}", key, fixed, value);
    kept.push_back(fmt::format("{}={}", key, fixed));
  }
  if (!kept.empty())
    setup.warnings.push_back("StarPU cannot switch these runtime settings, and keeps its own: " + join(kept));
}

// StarPU reads a link's name backwards from its end, up to 8 characters.
std::string bus_link(BusId bus) { return fmt::format("shared-bus-{}", bus); }

std::string platform_xml(const Machine& machine) {
  std::string xml = R"(<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
<config>
  <prop id="network/TCP-gamma" value="-1"/>
  <prop id="network/latency-factor" value="1"/>
  <prop id="network/bandwidth-factor" value="1"/>
  <prop id="network/weight-S" value="0"/>
  <prop id="network/crosstraffic" value="0"/>
</config>
<zone id="AS0" routing="Full">
  <host id="MAIN" speed="1f"/>
  <host id="RAM" speed="1f"/>
)";
  const std::size_t gpus = gpu_count(machine);
  // StarPU wants a CPU host even when it is told to use none.
  for (WorkerId worker = 0; worker < std::max(machine.workers().size(), gpus + 1); ++worker) {
    xml += fmt::format(R"(  <host id="{}" speed="1Gf"><prop id="memcpy_peer" value="{:d}"/></host>)"
                       "\n",
                       worker_host(machine, worker), machine.routes().size() > 2 * gpus);
  }
  for (BusId bus = 0; bus < machine.platform().buses.size(); ++bus) {
    xml += fmt::format(R"(  <link id="{}" bandwidth="{}Bps" latency="0s"/>)"
                       "\n",
                       bus_link(bus), machine.bus_bytes_per_s(bus));
  }
  std::string routes;
  for (const Route& route : machine.routes()) {
    const std::string source = memory_host(route.source);
    const std::string target = memory_host(route.target);
    xml += fmt::format(R"(  <link id="{}-{}" bandwidth="{}Bps" latency="{}s"/>)"
                       "\n",
                       source, target, route.link.bandwidth_bytes_per_s, route.link.latency_s);
    routes += fmt::format(R"(  <route src="{0}" dst="{1}" symmetrical="NO"><link_ctn id="{0}-{1}"/>)", source, target);
    for (const BusId bus : route.link.via) routes += fmt::format(R"(<link_ctn id="{}"/>)", bus_link(bus));
    routes += "</route>\n";
  }
  return xml + routes + "</zone>\n</platform>\n";
}

// StarPU's reader drops the last row and the last column, so there is one more of each.
template <class Cell>
std::string bus_matrix(const Machine& machine, Cell cell) {
  const auto size = static_cast<NodeId>(machine.nodes().size());
  std::string text;
  for (NodeId source = 0; source <= size; ++source) {
    for (NodeId target = 0; target < size; ++target) {
      const RouteId route = source < size ? machine.direct_route(source, target) : kNoId;
      text +=
          route != kNoId ? fmt::format("{:e}\t", cell(machine.routes()[route])) : (source == target ? "0\t" : "nan\t");
    }
    text += "nan\n";
  }
  return text;
}

}  // namespace

std::string worker_host(const Machine& machine, WorkerId worker) {
  return worker < gpu_count(machine) ? memory_host(worker + 1) : fmt::format("CPU{}", worker - gpu_count(machine));
}

std::string memory_host(NodeId node) { return node == kHostNode ? "RAM" : fmt::format("CUDA{}", node - 1); }

MachineSetup describe_machine(const Scenario& scenario) {
  const Machine& machine = scenario.machine;
  check_devices(machine);
  const std::size_t gpus = gpu_count(machine);
  MachineSetup setup;
  setup.variables = {
      {"STARPU_HOSTNAME", std::string(kSamplingHost)},
      {"STARPU_NCPU", std::to_string(machine.workers().size() - gpus)},
      {"STARPU_NCUDA", std::to_string(gpus)},
      {"STARPU_NOPENCL", "0"},

      // StarPU counts only what it allocates itself. With no figure it would cache no host buffer,
      // which it does on a real machine.
      {"STARPU_LIMIT_CPU_MEM", mebibytes(machine.platform().host_memory_bytes - scenario.initial_bytes)}};
  for (NodeId node = 1; node <= gpus; ++node) {
    setup.variables[fmt::format("STARPU_LIMIT_CUDA_{}_MEM", node - 1)] =
        mebibytes(machine.nodes()[node].capacity_bytes);
  }
  if (gpus < machine.workers().size() && machine.workers()[gpus].group != machine.workers().back().group) {
    setup.variables["STARPU_PERF_MODEL_HOMOGENEOUS_CPU"] = "0";
  }
  describe_runtime(machine.runtime(), setup);

  // StarPU divides a bandwidth by twice the number of GPUs, or by two on a peer link that crosses no bus. This undoes
  // that, so that it expects what our schedulers do.
  const auto megabytes_per_s = [&](const Route& route) {
    const bool is_dedicated = route.source != kHostNode && route.target != kHostNode && route.link.via.empty();
    return route.estimated_bytes_per_s * 2 * static_cast<double>(is_dedicated ? 1 : gpus) / 1e6;
  };
  setup.bus_files = {{"config", ""},
                     {"platform.v4.xml", platform_xml(machine)},
                     {"bandwidth", bus_matrix(machine, megabytes_per_s)},
                     {"latency", bus_matrix(machine, [](const Route& route) { return route.link.latency_s * 1e6; })}};
  return setup;
}

}  // namespace dagcast::starpu
