#include "sim/simgrid/clock.hpp"

#include <csignal>
#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace dagcast {
namespace {

// Held here so that a timer's closure stays small enough for SimGrid to store without allocating.
std::vector<Clock*> all_clocks;

}  // namespace

void Clock::start_simgrid() {
  if (!all_clocks.empty()) throw std::logic_error("SimGrid allows one simulation per process");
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

Clock::Clock(std::function<void()> after_event) : after_event_(std::move(after_event)), index_(all_clocks.size()) {
  all_clocks.push_back(this);
}

double Clock::read_simgrid_clock() { return simgrid::s4u::Engine::get_clock(); }

void Clock::set_timer(double date_s, void (*handler)(void*, std::uint32_t), void* target,
                      std::uint32_t argument) const {
  simgrid::kernel::timer::Timer::set(std::max(date_s, now_s_), [handler, target, argument, index = index_] {
    all_clocks[index]->handle_event([&] { handler(target, argument); });
  });
}

void Clock::run() { simgrid::s4u::Engine::get_instance()->run(); }

}  // namespace dagcast
