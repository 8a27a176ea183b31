#pragma once

#include "schedulers/scheduler.hpp"
#include "schedulers/support/queue_order.hpp"

namespace dagcast {

struct DequeModelRules {
  bool counts_transfers;
  bool prefers_ready_data;  // see ReadyQueues; otherwise a worker takes its oldest task
  QueueOrder order = QueueOrder::arrival;
};

/// The core of StarPU's "deque model" family (Augonnet et al., "Data-aware task scheduling on multi-accelerator
/// based platforms", 2010). A ready task goes for good to the worker with the least
///
///     alpha * expected end + beta * transfer time + gamma * energy,
///
/// the lowest id in a tie, and its data are prefetched there. The energy is the task's own, plus the machine's idle
/// draw for as long as the task would outlast every queue.
std::unique_ptr<Scheduler> make_deque_model(Runtime& runtime, const Options& options, DequeModelRules rules);

/// alpha, beta and gamma, for the members that count transfers.
std::vector<OptionInfo> deque_model_options();
/// The same, and those of a policy that prefers ready data.
std::vector<OptionInfo> ready_data_options();

}  // namespace dagcast
