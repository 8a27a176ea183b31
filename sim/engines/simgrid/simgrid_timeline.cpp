// This drives SimGrid's network model directly, through headers that only the pinned version is sure to have. S4U's
// activities and main loop would cost more than the sharing of the links does.

#include "sim/engines/simgrid/simgrid_timeline.hpp"

#include <cmath>
#include <csignal>
#include <simgrid/kernel/routing/NetPoint.hpp>
#include <simgrid/kernel/routing/NetZoneImpl.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <src/kernel/EngineImpl.hpp>
#include <src/kernel/resource/NetworkModel.hpp>
#include <stdexcept>
#include <string>

namespace dagcast {
namespace {

namespace s4u = simgrid::s4u;

// SimGrid ends a flow at any date that is within a nanosecond of its end.
constexpr double kClearlyEarlierS = 2e-9;
constexpr double kNoDate = -1;

simgrid::kernel::EngineImpl* start_simgrid() {
  if (s4u::Engine::has_instance()) throw std::logic_error("SimGrid allows one simulation per process");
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
  // Never destroyed: after an error it holds flows whose targets are gone.
  [[maybe_unused]] static const auto* const kEngine = new s4u::Engine(&count, arguments.data());
  std::signal(SIGINT, on_interrupt);
  return simgrid::kernel::EngineImpl::get_instance();
}

}  // namespace

SimgridTimeline::SimgridTimeline() : engine_(start_simgrid()) {}

void SimgridTimeline::run() {
  engine_->seal_platform();
  while (advance()) {
    for (bool has_run = true; has_run;) {
      has_run = run_due_timers();
      end_flows();
    }
  }
}

bool SimgridTimeline::advance() {
  if (std::exchange(are_shares_stale_, false) && network_ != nullptr) {
    const double left_s = network_->next_occurring_event(simgrid_date_s_);
    next_flow_end_s_ = left_s < 0 ? std::numeric_limits<double>::infinity() : simgrid_date_s_ + left_s;
  }
  const double timer_s = next_timer_s();
  const double date_s = std::min(timer_s, next_flow_end_s_);
  if (std::isinf(date_s)) return false;
  // SimGrid adds a difference to its clock, which is exact as long as the clock no more than doubles.
  if (date_s > 2 * simgrid_date_s_) {
    catch_up();
  } else if (timer_s < next_flow_end_s_ - kClearlyEarlierS) {
    move_to(timer_s);
    return true;
  }
  engine_->solve(std::isinf(timer_s) ? kNoDate : timer_s);
  simgrid_date_s_ = s4u::Engine::get_clock();
  move_to(simgrid_date_s_);
  are_shares_stale_ = true;
  return true;
}

void SimgridTimeline::catch_up() {
  if (simgrid_date_s_ == now_s()) return;
  engine_->solve(now_s());
  simgrid_date_s_ = now_s();
}

void SimgridTimeline::prepare_change() {
  catch_up();
  are_shares_stale_ = true;
}

void SimgridTimeline::start_flow(s4u::Host* source, s4u::Host* target, Bytes bytes, Clock& clock,
                                 std::function<void()> on_end) {
  prepare_change();
  if (network_ == nullptr) network_ = source->get_netpoint()->get_englobing_zone()->get_network_model().get();
  constexpr double kAnyRate = -1;
  flows_.emplace(network_->communicate(source, target, static_cast<double>(bytes), kAnyRate), Flow{&clock, std::move(on_end)});
}

void SimgridTimeline::end_flows() {
  // Flows end only where SimGrid's clock has just moved.
  if (network_ == nullptr || !are_shares_stale_) return;
  while (simgrid::kernel::resource::Action* action = network_->extract_done_action()) {
    const Flow flow = std::move(flows_.extract(action).mapped());
    flow.on_end();
    flow.clock->end_event();
    action->unref();
  }
}

}  // namespace dagcast
