#pragma once

#include <cstdint>
#include <functional>

namespace dagcast {

/// SimGrid's clock and timers. The runtime model needs no actors: it is a set of handlers that SimGrid calls, which
/// saves a context switch per event. Each node of a cluster has a Clock, and all show the same time.
class Clock {
 public:
  /// `after_event` runs after each handler, to carry out what the handler left to do at the same instant.
  explicit Clock(std::function<void()> after_event);

  double now_s() const { return now_s_; }  // NOLINT(readability-convert-member-functions-to-static)

  /// Calls `(target->*Handler)(argument)` at that date, or now if it has passed.
  template <auto Handler, class Target>
  void call_at(double date_s, Target* target, std::uint32_t argument) {
    set_timer(
        date_s, [](void* self, std::uint32_t value) { (static_cast<Target*>(self)->*Handler)(value); }, target,
        argument);
  }

  /// Wraps a handler that SimGrid calls by another way than a timer.
  template <class Handler>
  void handle_event(const Handler& handler) {
    now_s_ = read_simgrid_clock();
    handler();
    after_event_();
  }

  /// Once in a process.
  static void start_simgrid();
  /// Until no timer or transfer is left.
  static void run();

 private:
  static double read_simgrid_clock();
  void set_timer(double date_s, void (*handler)(void*, std::uint32_t), void* target, std::uint32_t argument) const;

  std::function<void()> after_event_;
  std::uint32_t index_;
  static inline double now_s_ = 0;  // NOLINT(readability-identifier-naming)
};

}  // namespace dagcast
