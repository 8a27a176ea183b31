#include "study/batch.hpp"

#include <sched.h>
#include <sys/wait.h>

#include <algorithm>

#include "sim/engine.hpp"
#include "sim/hosting/messages.hpp"

namespace dagcast {

unsigned available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void ProcessPool::start(const std::function<RunResult()>& compute, std::function<void(const Outcome&)> on_end,
                        double timeout_s) {
  wait_for_room();
  running_.push_back({Child::fork([&] { return encode_outcome(compute); }, timeout_s), std::move(on_end)});
}

void ProcessPool::wait_until_at_most(std::size_t count) {
  while (running_.size() > count) {
    const pid_t id = Child::await_any();
    const auto ended = std::ranges::find_if(running_, [&](const Running& one) { return one.child.id() == id; });
    if (ended == running_.end()) {
      waitpid(id, nullptr, 0);  // inherited from a shell that replaced itself with us
      continue;
    }
    Running done = std::move(*ended);
    running_.erase(ended);
    done.on_end([&] { return decode_outcome(done.child.reply()); });
  }
}

void run_batch(const Scenario& scenario, const std::vector<RunRequest>& requests, unsigned jobs,
               const std::function<void(std::size_t index, const RunResult& result)>& on_result) {
  ProcessPool pool(jobs);
  for (std::size_t index = 0; index < requests.size(); ++index) {
    const RunRequest& request = requests[index];
    pool.start(
        [&] { return run_in_this_process(scenario, request); },
        [&, index](const ProcessPool::Outcome& outcome) {
          try {
            on_result(index, outcome());
          } catch (const SimulationError& error) {
            throw SimulationError(fmt::format("{} with seed {}: {}", request.scheduler, request.seed, error.what()));
          }
        });
  }
  pool.finish();
}

}  // namespace dagcast
