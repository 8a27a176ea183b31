#include "sim/engines/simgrid/simgrid_timeline.hpp"

#include <csignal>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <stdexcept>
#include <string>

namespace dagcast {
namespace {

// Held here so that a timer's closure stays small enough for SimGrid to store without allocating.
SimgridTimeline* the_timeline = nullptr;

}  // namespace

SimgridTimeline::SimgridTimeline() {
  if (std::exchange(the_timeline, this) != nullptr) throw std::logic_error("SimGrid allows one simulation per process");
  // The model CM02 has no TCP slow start or protocol overhead, and links here have no latency for a window to bound.
  std::vector<std::string> words{"dagcast", "--log=root.thresh:error", "--cfg=network/model:CM02",
                                 "--cfg=network/crosstraffic:0", "--cfg=debug/clean-atexit:no"};
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  // SimGrid answers Ctrl-C with a report on its actors and status 1.
  const auto on_interrupt = std::signal(SIGINT, SIG_DFL);
  // Never destroyed: after an error it holds events whose targets are gone.
  [[maybe_unused]] static const auto* const kEngine = new simgrid::s4u::Engine(&count, arguments.data());
  std::signal(SIGINT, on_interrupt);
}

std::uint32_t SimgridTimeline::add_clock(Clock& clock) {
  clocks_.push_back(&clock);
  return static_cast<std::uint32_t>(clocks_.size() - 1);
}

void SimgridTimeline::read_date() { move_to(simgrid::s4u::Engine::get_clock()); }

void SimgridTimeline::set_timer(double date_s, std::uint32_t clock, Handler handler, void* target,
                                std::uint32_t argument) {
  simgrid::kernel::timer::Timer::set(date_s, [handler, target, argument, clock] {
    the_timeline->read_date();
    handler(target, argument);
    the_timeline->clocks_[clock]->end_event();
  });
}

void SimgridTimeline::run() { simgrid::s4u::Engine::get_instance()->run(); }

}  // namespace dagcast
