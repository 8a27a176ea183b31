#pragma once

#include <simgrid/forward.h>

#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "core/ids.hpp"
#include "core/node_recycler.hpp"
#include "sim/model/clock.hpp"

namespace dagcast {

/// Runs the model's timers, and the flows between which SimGrid's network model shares the links. SimGrid is asked only
/// when a flow begins or ends or a link changes. This starts SimGrid, so a process may make only one.
class SimgridTimeline final : public Timeline {
 public:
  using Link = simgrid::kernel::resource::StandardLinkImpl;

  SimgridTimeline();

  void run() override;

  void start_flow(std::span<Link* const> route, Bytes bytes, Clock& clock, std::function<void()>&& on_end);
  void note_changed_link() { are_shares_stale_ = true; }

 private:
  class Flow;

  /// To the next timer or the next end of a flow. False if there is neither.
  bool advance();
  void end_flows();

  simgrid::kernel::resource::Model* network_ = nullptr;  // from the first flow on
  bool are_shares_stale_ = false;
  double next_flow_end_s_ = std::numeric_limits<double>::infinity();
  std::vector<Flow*> ended_;
  NodeRecycler memory_;
};

}  // namespace dagcast
