// The helper program of the starpu engine.
//
// In SimGrid mode main is StarPU's own: it loads the platform, then calls starpu_main in a simulated thread. The
// platform's files must exist by then, so the linker's --wrap=main starts the program here.

#include <ostream>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>

#include "core/io/files.hpp"
#include "importers/load_scenario.hpp"
#include "sim/engine.hpp"
#include "sim/engines/starpu/bridge/guard.hpp"
#include "sim/engines/starpu/bridge/startup.hpp"
#include "sim/engines/starpu/helper/simulated_replay.hpp"
#include "sim/engines/starpu/machine_setup.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __real_main(int argc, char** argv);

namespace dagcast::starpu {
namespace {

// StarPU retries a failed allocation for ever, a microsecond at a time, which SimGrid does not see as a deadlock.
constexpr int kMostStepsWithoutProgress = 1'000'000;

struct Run {
  RunRequest request;
  Scenario scenario = load_scenario(request);
  SchedulerChoice scheduler = choose_scheduler(request, scenario.machine);
  MachineSetup setup = describe_machine(scenario);
  std::optional<ScratchFolder> scratch;  // needed only until starpu_init has returned
  SimulatedReplay* replay = nullptr;
};

Run* the_run = nullptr;

void check_limits(const Machine& machine) {
  const std::size_t gpus = machine.nodes().size() - 1;
  const std::size_t most_gpus = std::min(STARPU_MAXCUDADEVS, STARPU_MAXNODES - 2);
  if (gpus > most_gpus) reject("too many GPUs for the starpu engine: {}, where its StarPU allows {}", gpus, most_gpus);
  if (machine.workers().size() - gpus > STARPU_MAXCPUS) {
    reject("too many CPU workers for the starpu engine: {}, where its StarPU allows {}",
           machine.workers().size() - gpus, STARPU_MAXCPUS);
  }
}

void prepare_environment(Run& run) {
  const std::string& folder = run.scratch.emplace().path();
  set_environment(run.setup.variables, *run.scratch, run.scheduler, run.request.seed);
  for (const auto& file : run.setup.bus_files) {
    write_scratch_file(fmt::format("{}/bus/{}.{}", folder, kSamplingHost, file.first), file.second);
  }
}

[[noreturn]] void report_stall() {
  throw SimulationError(the_run->replay != nullptr ? the_run->replay->describe_stall()
                                                   : "StarPU deadlocked as it started");
}

// Left alone, a deadlocked simulation would exit with status 0.
void watch_for_stalls() {
  simgrid::s4u::Engine::on_deadlock_cb([] { guard(report_stall); });
  simgrid::s4u::Engine::on_time_advance_cb([steps = 0](double) mutable {
    steps = the_run->replay != nullptr && the_run->replay->take_progress() ? 0 : steps + 1;
    if (steps > kMostStepsWithoutProgress) guard(report_stall);
  });
}

// StarPU is never shut down, which would bring every datum home; so what its threads may still use is never freed.
RunResult simulate(Run& run) {
  RunResult result = record_run(run.scenario, run.request, [&](Ledger& ledger) {
    static const Noise kNoise(run.request.noise, run.request.seed);
    static Adapter adapter(run.scenario, ledger.trace(), run.request.seed);
    start_starpu(run.scheduler, adapter);
    run.scratch.reset();
    static SimulatedReplay replay(adapter.live_graph(), kNoise, ledger, run.scheduler.needs_energy_model);
    run.replay = &replay;
    if (run.scheduler.starpu_name.empty()) adapter.start(replay, choose_policies(run.request, run.scenario.machine));
    replay.run();
  });
  result.scheduler_code = run.scheduler.origin;
  result.scheduler_options = run.scheduler.options;
  result.eviction = "starpu";
  result.warnings.insert(result.warnings.end(), run.setup.warnings.begin(), run.setup.warnings.end());
  if (run.scheduler.starpu_name == "lws")
    result.warnings.emplace_back("StarPU's own lws is the same as its ws in SimGrid mode");
  return result;
}

RunResult serve(const std::string& message, std::string program) {
  Run run{decode_request(message)};
  the_run = &run;
  check_limits(run.scenario.machine);
  prepare_environment(run);
  watch_for_stalls();
  std::string quiet = "--log=root.thresh:error";
  std::array<char*, 3> arguments{program.data(), quiet.data(), nullptr};
  __real_main(2, arguments.data());
  report_stall();
}

}  // namespace
}  // namespace dagcast::starpu

using dagcast::starpu::guard;
using dagcast::starpu::the_run;

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __wrap_main(int argc, char** argv) {
  return dagcast::serve_parent(argc, argv, [&](const std::string& message) {
    return dagcast::encode_outcome([&] { return dagcast::starpu::serve(message, argv[0]); });
  });
}

extern "C" int starpu_main(int /*argc*/, char** /*argv*/) {
  const std::string outcome = dagcast::encode_outcome([] { return dagcast::starpu::simulate(*the_run); });
  the_run->scratch.reset();
  dagcast::reply_and_exit(outcome);
}

// StarPU runs every kernel and every transfer through these two functions of SimGrid. Defining them here shows us
// each one exactly, and lets a kernel take its sampled duration while StarPU's models hold the mean.

extern "C" void sg_actor_execute(double /*flops*/) {
  guard([] { the_run->replay->execute(); });
}

extern "C" void sg_host_sendto(sg_host_t from, sg_host_t to, double byte_amount) {
  the_run->replay->transfer(from->get_name(), to->get_name(), byte_amount,
                            [&] { simgrid::s4u::Comm::sendto(from, to, static_cast<std::uint64_t>(byte_amount)); });
}
