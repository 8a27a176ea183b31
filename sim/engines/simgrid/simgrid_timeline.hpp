#pragma once

#include <simgrid/forward.h>

#include <functional>
#include <limits>
#include <unordered_map>

#include "core/ids.hpp"
#include "core/node_recycler.hpp"
#include "sim/model/clock.hpp"

namespace dagcast {

/// Runs the model's timers, and moves SimGrid's clock only to where a flow begins, changes or ends. It starts SimGrid,
/// so a process may make only one.
class SimgridTimeline final : public Timeline {
 public:
  SimgridTimeline();

  void run() override;

  void start_flow(simgrid::s4u::Host* source, simgrid::s4u::Host* target, Bytes bytes, Clock& clock,
                  std::function<void()> on_end);
  /// Before any change to the flows or to their links.
  void prepare_change();

 private:
  struct Flow {
    Clock* clock;
    std::function<void()> on_end;
  };

  /// To the next timer or the next end of a flow. False if there is neither.
  bool advance();
  void catch_up();
  void end_flows();

  simgrid::kernel::EngineImpl* engine_;
  simgrid::kernel::resource::NetworkModel* network_ = nullptr;  // from the first flow on
  double simgrid_date_s_ = 0;
  double next_flow_end_s_ = std::numeric_limits<double>::infinity();
  bool are_shares_stale_ = false;
  NodeRecycler memory_;
  std::pmr::unordered_map<const simgrid::kernel::resource::Action*, Flow> flows_{&memory_};
};

}  // namespace dagcast
