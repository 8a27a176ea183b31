#pragma once

#include <vector>

#include "sim/model/clock.hpp"

namespace dagcast {

/// SimGrid's clock and timers. It starts SimGrid, so a process may make only one.
class SimgridTimeline final : public Timeline {
 public:
  SimgridTimeline();

  std::uint32_t add_clock(Clock& clock) override;
  void set_timer(double date_s, std::uint32_t clock, Handler handler, void* target, std::uint32_t argument) override;
  void run() override;
  /// Before each handler.
  void read_date();

 private:
  std::vector<Clock*> clocks_;
};

}  // namespace dagcast
