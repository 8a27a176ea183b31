#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

namespace dagcast {

class Clock;

/// The simulated time, which an engine supplies.
class Timeline {
 public:
  using Handler = void (*)(void* target, std::uint32_t argument);

  virtual ~Timeline() = default;

  double now_s() const { return now_s_; }
  /// Returns the clock's index, for `set_timer`.
  virtual std::uint32_t add_clock(Clock& clock) = 0;
  /// The handler runs as an event of that clock.
  virtual void set_timer(double date_s, std::uint32_t clock, Handler handler, void* target, std::uint32_t argument) = 0;
  /// Until no timer or flow is left.
  virtual void run() = 0;

 protected:
  void move_to(double date_s) { now_s_ = date_s; }

 private:
  double now_s_ = 0;
};

/// One node's timers. The model has no actors: it is a set of handlers, which saves a context switch per event.
class Clock {
 public:
  /// `after_event` runs after each handler, to carry out what the handler left to do at the same instant.
  Clock(Timeline& timeline, std::function<void()> after_event)
      : timeline_(timeline), after_event_(std::move(after_event)), index_(timeline.add_clock(*this)) {}

  double now_s() const { return timeline_.now_s(); }

  /// Calls `(target->*Handler)(argument)` at that date, or now if it has passed.
  template <auto Handler, class Target>
  void call_at(double date_s, Target* target, std::uint32_t argument) {
    const auto handler = [](void* self, std::uint32_t value) { (static_cast<Target*>(self)->*Handler)(value); };
    timeline_.set_timer(std::max(date_s, now_s()), index_, handler, target, argument);
  }

  /// For the engine, after each handler.
  void end_event() const { after_event_(); }

 private:
  Timeline& timeline_;
  std::function<void()> after_event_;
  std::uint32_t index_;
};

}  // namespace dagcast
