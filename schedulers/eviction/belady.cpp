// belady: evicts the copy whose next use is furthest away. First go data that no unfinished task uses; then those
// with no use planned on this device, by their next use in submission order; then the rest, by the planned order.
// Belady, "A study of replacement algorithms for a virtual-storage computer", 1966. The rule is optimal only for a
// fixed order, equal sizes and data that are only read, so it is no bound elsewhere.

#include <algorithm>
#include <numeric>

#include "schedulers/planning/planned_uses.hpp"

namespace dagcast {
namespace {

class Belady final : public PlanAwareEviction {
 public:
  explicit Belady(const MemoryView& memory)
      : PlanAwareEviction(memory),
        graph_(memory.runtime().graph()),
        ends_(graph_.data_count()),
        finished_(graph_.task_count()) {
    for (TaskId task = 0; task < graph_.task_count(); ++task) {
      for (const Access access : graph_.accesses(task)) ++ends_[access.data];
    }
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
    users_.resize(ends_.empty() ? 0 : ends_.back());
    cursors_ = ends_;
    for (auto task = static_cast<TaskId>(graph_.task_count()); task-- > 0;) {
      for (const Access access : graph_.accesses(task)) users_[--cursors_[access.data]] = task;
    }
  }

  void task_finished(TaskId task) override {
    PlanAwareEviction::task_finished(task);
    if (task >= graph_.task_count()) return;
    finished_[task] = true;
    for (const Access access : graph_.accesses(task)) {
      std::uint32_t& cursor = cursors_[access.data];
      if (users_[cursor] != task) continue;
      while (cursor < ends_[access.data] && finished_[users_[cursor]]) ++cursor;
      for (NodeId node = 0; node < memory_.runtime().machine().nodes().size(); ++node) changed(access.data, node);
    }
  }

 private:
  std::pair<std::int64_t, std::int64_t> rank(DataId data, NodeId node) const override {
    const auto planned = first_use(data, node, Stage::planned);
    const auto committed = first_use(data, node, Stage::committed);
    if (planned || committed) return {2, -std::min(planned.value_or(INT64_MAX), committed.value_or(INT64_MAX))};
    const DataId origin = memory_.origin(data);
    if (cursors_[origin] == ends_[origin]) return {0, 0};
    return {1, -std::int64_t{users_[cursors_[origin]]}};
  }

  const TaskGraph& graph_;
  std::vector<TaskId> users_;           // of each datum in turn, in submission order
  std::vector<std::uint32_t> cursors_;  // each datum's first unfinished user
  std::vector<std::uint32_t> ends_;
  std::vector<bool> finished_;
};

}  // namespace

EvictionInfo belady_eviction() {
  return {"belady",
          "furthest next use, in the planned order or else in submission order",
          {},
          [](const MemoryView& memory, const Options& /*options*/) -> std::unique_ptr<EvictionPolicy> {
            return std::make_unique<Belady>(memory);
          }};
}

}  // namespace dagcast
