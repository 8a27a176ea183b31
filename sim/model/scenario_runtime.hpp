#pragma once

#include <numeric>

#include "schedulers/runtime.hpp"
#include "sim/model/live_graph.hpp"

namespace dagcast {

/// The part of a policy's Runtime that is the same on every engine: all that the scenario alone answers.
class ScenarioRuntime : public Runtime {
 public:
  ScenarioRuntime(const Scenario& scenario, Trace* trace, std::uint64_t seed)
      : live_graph_(scenario, trace),
        worker_ids_(scenario.machine.workers().size()),
        random_(RandomStream(seed).branch(kPolicyStream)),
        own_seed_(random_.branch(0).next()) {
    std::iota(worker_ids_.begin(), worker_ids_.end(), 0);
  }

  const Machine& machine() const final { return live_graph_.scenario().machine; }
  const TaskGraph& graph() const final { return live_graph_.scenario().graph; }
  std::uint64_t seed() const final { return own_seed_; }
  std::size_t task_count() const final { return live_graph_.task_count(); }
  std::size_t data_count() const final { return live_graph_.data_count(); }
  std::string task_name(TaskId task) const final { return live_graph_.task_name(task); }
  std::span<const WorkerId> workers() const final { return worker_ids_; }
  RandomStream& random() final { return random_; }

  std::span<const Access> accesses(TaskId task) const final { return live_graph_.accesses(task); }
  std::int32_t priority(TaskId task) const final { return live_graph_.priority(task); }
  GroupSet eligible_groups(TaskId task) const final { return live_graph_.eligible_groups(task); }
  Bytes size_bytes(DataId data) const final { return live_graph_.size_bytes(data); }

  double duration_s(TaskId task, WorkerId worker, Implementation implementation) const final {
    return live_graph_.cost(task, worker, implementation).time_s;
  }

  std::optional<double> energy_j(TaskId task, WorkerId worker, Implementation implementation) const final {
    return live_graph_.added_energy_j(live_graph_.operation(task), machine().workers()[worker].group, implementation);
  }

 protected:
  LiveGraph live_graph_;

 private:
  // No task's noise has this key.
  static constexpr std::uint64_t kPolicyStream = ~std::uint64_t{0};

  std::vector<WorkerId> worker_ids_;
  RandomStream random_;
  std::uint64_t own_seed_;
};

}  // namespace dagcast
