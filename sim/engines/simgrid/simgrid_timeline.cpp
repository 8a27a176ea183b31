// A flow is an action of SimGrid's network model, made through headers that only the pinned version is sure to have.
// S4U's activities, its search for a route and its main loop would together cost more than the sharing of the links.

#include "sim/engines/simgrid/simgrid_timeline.hpp"

#include <cmath>
#include <csignal>
#include <simgrid/s4u/Engine.hpp>
#include <src/kernel/lmm/System.hpp>
#include <src/kernel/resource/StandardLinkImpl.hpp>
#include <stdexcept>
#include <string>

namespace dagcast {

namespace resource = simgrid::kernel::resource;

/// The model updates what is left of it only when its share changes.
class SimgridTimeline::Flow final : public resource::Action {
 public:
  Flow(resource::Model* model, Bytes bytes, Clock& clock, std::function<void()> on_end)
      : Action(model, static_cast<double>(bytes), false),
        clock_(clock),
        on_end_(std::move(on_end)),
        updated_at_s_(clock.now_s()) {}

  void update_remains_lazy(double now_s) override {
    update_remains(get_last_value() * (now_s - std::exchange(updated_at_s_, now_s)));
    if (get_remains_no_update() <= 0) get_model()->get_action_heap().remove(this);
    set_last_value(get_rate());
  }
  double get_remains() override { return get_remains_no_update(); }

  void end() const {
    on_end_();
    clock_.end_event();
  }

 private:
  Clock& clock_;
  std::function<void()> on_end_;
  double updated_at_s_;
};

SimgridTimeline::SimgridTimeline() {
  if (simgrid::s4u::Engine::has_instance()) throw std::logic_error("SimGrid allows one simulation per process");
  // The model CM02 has no TCP slow start or protocol overhead.
  std::vector<std::string> words{"dagcast", "--log=root.thresh:error", "--cfg=network/model:CM02",
                                 "--cfg=debug/clean-atexit:no"};
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  int count = static_cast<int>(arguments.size());
  arguments.push_back(nullptr);
  // SimGrid answers Ctrl-C with a report on its actors and status 1.
  const auto on_interrupt = std::signal(SIGINT, SIG_DFL);
  // Never destroyed: after an error it holds flows that are gone.
  [[maybe_unused]] static const auto* const kEngine = new simgrid::s4u::Engine(&count, arguments.data());
  std::signal(SIGINT, on_interrupt);
}

void SimgridTimeline::run() {
  while (advance()) {
    for (bool has_run = true; has_run;) {
      has_run = run_due_timers();
      if (!ended_.empty()) end_flows();
    }
  }
}

bool SimgridTimeline::advance() {
  if (std::exchange(are_shares_stale_, false) && network_ != nullptr) {
    network_->next_occurring_event_lazy(now_s());
    const resource::ActionHeap& ends = network_->get_action_heap();
    next_flow_end_s_ = ends.empty() ? std::numeric_limits<double>::infinity() : ends.top_date();
  }
  const double date_s = std::min(next_timer_s(), next_flow_end_s_);
  if (std::isinf(date_s)) return false;
  // As SimGrid moves its own clock, to the last digit. Flows that end within its precision of a date end then.
  move_to(now_s() + std::max(0.0, date_s - now_s()));
  if (next_flow_end_s_ - now_s() >= sg_surf_precision) return true;
  for (resource::ActionHeap& ends = network_->get_action_heap();
       !ends.empty() && ends.top_date() - now_s() < sg_surf_precision;)
    ended_.push_back(static_cast<Flow*>(ends.pop()));  // NOLINT(*-static-cast-downcast): the model has no other actions
  are_shares_stale_ = true;
  return true;
}

void SimgridTimeline::start_flow(std::span<Link* const> route, Bytes bytes, Clock& clock,
                                 std::function<void()>&& on_end) {
  if (route.empty()) throw std::logic_error("a flow has no route");
  network_ = route.front()->get_model();
  double most_bytes_per_s = std::numeric_limits<double>::infinity();
  for (const Link* link : route) most_bytes_per_s = std::min(most_bytes_per_s, link->get_bandwidth());
  Flow* flow = std::pmr::polymorphic_allocator<>(&memory_).new_object<Flow>(network_, bytes, clock, std::move(on_end));
  simgrid::kernel::lmm::System& shares = *network_->get_maxmin_system();
  flow->set_variable(shares.variable_new(flow, 1, most_bytes_per_s, route.size()));
  for (const Link* link : route) shares.expand(link->get_constraint(), flow->get_variable(), 1);
  are_shares_stale_ = true;
}

void SimgridTimeline::end_flows() {
  for (Flow* flow : ended_) {
    flow->end();
    std::pmr::polymorphic_allocator<>(&memory_).delete_object(flow);
  }
  ended_.clear();
}

}  // namespace dagcast
