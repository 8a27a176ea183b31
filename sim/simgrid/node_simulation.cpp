#include "sim/simgrid/node_simulation.hpp"

#include <algorithm>

#include "sim/policy_checks.hpp"
#include "sim/simgrid/courier.hpp"
#include "sim/simgrid/pruner.hpp"
#include "sim/simgrid/stall_report.hpp"
#include "sim/simgrid/unfolder.hpp"

namespace dagcast {
namespace {

// Handling an item may add more.
template <class Item, class Handler>
bool drain(std::vector<Item>& items, Handler handle) {
  for (std::size_t i = 0; i < items.size(); ++i) handle(Item(items[i]));  // NOLINT(modernize-loop-convert)
  const bool had_any = !items.empty();
  items.clear();
  return had_any;
}

}  // namespace

NodeSimulation::NodeSimulation(const Scenario& scenario, const RunRequest& request, const PolicyChoice& policies,
                               Ledger& ledger, const Surroundings& surroundings)
    : ScenarioRuntime(scenario, ledger.trace(), request.seed + (std::uint64_t{surroundings.host} << 48)),
      ledger_(ledger),
      on_warm_(surroundings.on_warm),
      noise_(request.noise, request.seed),
      clock_([this] { settle(); }),
      threads_(scenario.machine, clock_, ledger),
      copies_(live_graph_),
      allocator_(scenario.machine, threads_),
      memories_(live_graph_, copies_, allocator_, clock_, ledger),
      mover_(live_graph_, copies_, memories_, allocator_, threads_, surroundings.fabric, clock_, ledger),
      errands_(scenario.machine, mover_),
      flow_(live_graph_, copies_, mover_, clock_),
      workers_({live_graph_, noise_, surroundings.fabric, clock_, threads_, memories_, mover_, flow_, ledger},
               policies.scheduler_name),
      eviction_(policies.make_eviction(*this)) {
  workers_.await_submissions(flow_.submission_span_s());
  copies_.attach(*eviction_, false);
  memories_.attach(*eviction_, policies.eviction);
  scheduler_ = policies.make_scheduler(*this);
  copies_.attach(*eviction_, scheduler_->watches_copies());
  workers_.attach(*scheduler_, *eviction_);
  add_handlers(ledger, surroundings);
  clock_.call_at<&NodeSimulation::begin>(0, this, 0);
}

void NodeSimulation::add_handlers(Ledger& ledger, const Surroundings& surroundings) {
  const TaskHandler::Parts parts{live_graph_, clock_, errands_, flow_, *scheduler_, *eviction_, ledger};
  if (std::ranges::any_of(graph().operations(), &Operation::is_communication))
    handlers_.push_back(std::make_unique<Courier>(parts, surroundings.network, surroundings.host));
  if (!graph().annotations().prunings.empty()) handlers_.push_back(std::make_unique<Pruner>(parts));
  if (!graph().annotations().unfolding_of.empty())
    handlers_.push_back(std::make_unique<Unfolder>(parts, mover_, copies_));
  for (const auto& handler : handlers_) flow_.add_interceptor(*handler);
}

void NodeSimulation::begin(std::uint32_t /*unused*/) {
  const bool may_bypass_scheduler = !handlers_.empty() || !graph().annotations().bindings.empty();
  for (TaskId task = 0; may_bypass_scheduler && task < graph().task_count(); ++task) {
    if (live_graph_.is_communication(task) || live_graph_.scenario().bound_worker(task) != kNoId)
      scheduler_->cancelled(task);
  }
  flow_.start(*eviction_, on_warm_);
}

void NodeSimulation::begin_counting(std::uint32_t /*unused*/) {
  ledger_.start_clock(clock_.now_s());
  workers_.await_submissions(clock_.now_s() + flow_.submission_span_s());
  flow_.submit_counted_tasks();
}

void NodeSimulation::settle() {
  for (bool is_active = true; is_active;) {
    if (!flow_.ready_tasks().empty()) workers_.push_ready_tasks(std::nullopt);
    is_active = mover_.make_progress();
    is_active |= drain(mover_.clients_to_resume(), [&](DataMover::Client client) {
      errands_.owns(client) ? errands_.resume(client) : workers_.resume(client);
    });
    is_active |= errands_.run_deferred();
    is_active |=
        drain(copies_.changes(), [&](CopyTable::Change change) { scheduler_->copy_changed(change.data, change.node); });
    is_active |= drain(memories_.revocations(),
                       [&](Memories::Location victim) { scheduler_->revoke_plans(victim.data, victim.node); });
  }
}

void NodeSimulation::prefetch(TaskId task, WorkerId worker) {
  check_prefetch(task, workers_.is_with_scheduler(task));
  workers_.prefetch(task, worker);
}

std::string NodeSimulation::describe_stall() const {
  return dagcast::describe_stall(live_graph_, copies_, memories_, workers_, flow_.unfinished_tasks());
}

}  // namespace dagcast
