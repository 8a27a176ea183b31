#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include "sim/model/timers.hpp"

namespace dagcast {

/// The simulated time, which an engine supplies.
class Timeline {
 public:
  virtual ~Timeline() = default;

  double now_s() const { return now_s_; }
  void set_timer(const Timer& timer) { timers_.push(timer); }
  /// Until no timer or flow is left.
  virtual void run() = 0;

 protected:
  void move_to(double date_s) { now_s_ = date_s; }
  /// Infinite if there is none.
  double next_timer_s() const { return timers_.next_date_s(); }
  /// Including those that they set for now. Returns whether there were any.
  bool run_due_timers();

 private:
  double now_s_ = 0;
  Timers timers_;
};

/// One node's timers. The model has no actors: it is a set of handlers, which saves a context switch per event.
class Clock {
 public:
  /// `after_event` runs after each handler, to carry out what the handler left to do at the same instant.
  Clock(Timeline& timeline, std::function<void()> after_event)
      : timeline_(timeline), after_event_(std::move(after_event)) {}

  double now_s() const { return timeline_.now_s(); }

  /// Calls `(target->*Handler)(argument)` at that date, or now if it has passed.
  template <auto Handler, class Target>
  void call_at(double date_s, Target* target, std::uint32_t argument) {
    const auto handler = [](void* self, std::uint32_t value) { (static_cast<Target*>(self)->*Handler)(value); };
    timeline_.set_timer({std::max(date_s, now_s()), this, handler, target, argument});
  }

  /// For the engine, after each handler.
  void end_event() const { after_event_(); }

 private:
  Timeline& timeline_;
  std::function<void()> after_event_;
};

inline bool Timeline::run_due_timers() {
  const bool has_any = next_timer_s() <= now_s_;
  while (next_timer_s() <= now_s_) {
    const Timer timer = timers_.pop();
    timer.handler(timer.target, timer.argument);
    timer.clock->end_event();
  }
  return has_any;
}

}  // namespace dagcast
