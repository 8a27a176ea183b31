#include <simgrid/plugins/energy.h>

#include <simgrid/s4u.hpp>

#include "core/io/files.hpp"
#include "importers/load.hpp"
#include "sim/hosting/child.hpp"
#include "sim/json.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

namespace s4u = simgrid::s4u;

const char* const kOneDevice = "devices: {cpu: {kind: cpu, idle_power: 95W, busy_power: 190W}}\n";

TEST(Energy, IsPowerTimesTime) {
  EXPECT_EQ(run(kOneDevice, "tasks: [{time: {cpu: 10s}}]").energy_j, 1900);
  EXPECT_EQ(run(kOneDevice, "tasks: [{time: {cpu: 10s}}]",
                {.scheduler = "eager", .overrides = {"devices.cpu.count=2", "base_power=10W"}})
                .energy_j,
            1900 + 950 + 100);
  EXPECT_EQ(
      run(kOneDevice + std::string("kernels: {mine: {cpu: [{time: 2s, power: 150W}]}}"), "tasks: [{kernel: mine}]")
          .energy_j,
      300);
}

TEST(Energy, IsUnknownWhenAGroupLacksPower) {
  const RunResult result =
      run(kOneDevice, "tasks: [{time: {cpu: 10s}}]", {.scheduler = "eager", .overrides = {"devices.spare.kind=gpu"}});
  EXPECT_FALSE(result.energy_j);
  EXPECT_EQ(result.groups_without_power, std::vector<std::string>{"spare"});
  EXPECT_EQ(result.workers[1].energy_j, 1900);
}

// Replays the trace's executions on hosts of 1 GFLOP/s, and returns what SimGrid's plug-in measures for each.
std::string measure_with_plugin(const Machine& machine, const Json& trace) {
  // AddressSanitizer cannot follow actors that switch stacks within a thread.
  std::array<std::string, 2> words{"energy", "--cfg=contexts/factory:thread"};
  std::array<char*, 3> arguments{words[0].data(), words[1].data(), nullptr};
  int count = words.size();
  const s4u::Engine engine(&count, arguments.data());
  sg_host_energy_plugin_init();
  s4u::NetZone* zone = s4u::create_empty_zone("world");
  std::vector<s4u::Host*> hosts;
  for (WorkerId worker = 0; worker < machine.workers().size(); ++worker) {
    const DeviceGroup& group = machine.group_of(worker);
    const std::string watts = fmt::format("{0}:{1}:{1}", *group.idle_power_w, *group.busy_power_w);
    hosts.push_back(
        zone->create_host(machine.workers()[worker].name, 1e9)->set_property("wattage_per_state", watts)->seal());
  }
  zone->seal();
  for (WorkerId worker = 0; worker < hosts.size(); ++worker) {
    s4u::Actor::create("actor", hosts[worker], [&trace, worker] {
      for (const Json& event : trace["traceEvents"]) {
        if (event.value("cat", "") != "task" || event["tid"] != worker + 1) continue;
        s4u::this_actor::sleep_until(event["ts"].get<double>() * 1e-6);
        s4u::this_actor::execute(event["dur"].get<double>() * 1e3);
      }
    });
  }
  engine.run();
  Json joules;
  for (const s4u::Host* host : hosts) joules.push_back(sg_host_get_consumed_energy(host));
  return dump(joules);
}

TEST(Energy, AgreesWithSimgridsPlugin) {
  const ScratchFolder scratch;
  const RunResult result = run({.platform = "mirage",
                                .workload = "cholesky:tiles=10",
                                .scheduler = "dmdas",
                                .noise = "5%",
                                .trace_path = scratch.path("t.json")});
  const Machine machine(load_platform("mirage"));
  const Json trace = Json::parse(read_file(scratch.path("t.json")));
  const Json joules = Json::parse(Child::fork([&] { return measure_with_plugin(machine, trace); }).reply());
  ASSERT_EQ(joules.size(), result.workers.size());
  double total_j = result.base_energy_j;
  for (std::size_t worker = 0; worker < joules.size(); ++worker) {
    EXPECT_NEAR(*result.workers[worker].energy_j / joules[worker].get<double>(), 1, 1e-5);
    total_j += joules[worker].get<double>();
  }
  EXPECT_NEAR(*result.energy_j / total_j, 1, 1e-5);
}

}  // namespace
}  // namespace dagcast::test
