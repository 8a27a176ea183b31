// hfp, hierarchical fair packing: when a device has nothing left, the ready tasks are put in an order in which
// neighbours share data (see pack_fairly), and that order is cut into one run for each device, by speed. With `steal`,
// a device that still has nothing takes the later half of the longest run. Gonthier, Marchal and Thibault,
// "Locality-aware scheduling of independent tasks for runtime systems", 2021.
//
// As under darts, workers in host RAM take only what no device can run; without devices, each of them gets a run.

#include <algorithm>
#include <deque>
#include <map>
#include <queue>

#include "core/node_recycler.hpp"
#include "core/units.hpp"
#include "schedulers/planning/fair_packing.hpp"
#include "schedulers/scheduler.hpp"
#include "schedulers/support/sleepers.hpp"
#include "schedulers/support/task_pool.hpp"
#include "schedulers/support/tournament.hpp"

namespace dagcast {
namespace {

class Hfp final : public Scheduler {
 public:
  Hfp(Runtime& runtime, bool steals, bool pays_for_packing, std::size_t depth)
      : runtime_(runtime), steals_(steals), pays_for_packing_(pays_for_packing), depth_(depth), sleepers_(runtime) {
    const bool has_devices =
        std::ranges::any_of(runtime.workers(), [&](WorkerId worker) { return runtime.node_of(worker) != kHostNode; });
    for (const WorkerId worker : runtime.workers()) {
      if (has_devices && runtime.node_of(worker) == kHostNode) continue;
      run_of_[worker] = static_cast<std::uint32_t>(runs_.size());
      runs_by_group_[runtime.group_of(worker)].push_back(run_of_[worker]);
      runs_.push_back({worker, by_stealable_.add({0, run_of_[worker]})});
      packed_groups_ |= GroupSet{1} << runtime.group_of(worker);
      memory_bytes_ = std::min(memory_bytes_, runtime.machine().nodes()[runtime.node_of(worker)].capacity_bytes);
    }
  }

  // Only tasks that every run's worker can take are packed.
  void push(TaskId task, std::optional<WorkerId> /*releaser*/) override {
    const GroupSet eligible = runtime_.eligible_groups(task);
    const GroupSet takers = (eligible & packed_groups_) != 0 ? eligible & packed_groups_ : eligible;
    if (takers == packed_groups_) {
      unpacked_.push_back(task);
    } else {
      odd_tasks_.add(task, runtime_.priority(task), takers);
    }
    runtime_.count_steps(1, kOnlyLock);
    sleepers_.wake_for(++waiting_tasks_, takers);
  }

  std::optional<Assignment> pop(WorkerId worker) override {
    std::optional<TaskId> task = odd_tasks_.take_oldest(runtime_.group_of(worker));
    if (!task && run_of_[worker] != kNoId) task = take(runs_[run_of_[worker]]);
    sleepers_.note_pop(worker, task.has_value());
    if (!task) return std::nullopt;
    --waiting_tasks_;
    runtime_.count_steps(1, kOnlyLock);
    return Assignment{*task};
  }

 private:
  /// Minus the tasks that can be stolen from a run, and the run.
  using Stealable = Tournament<std::pair<std::ptrdiff_t, std::uint32_t>>;

  struct Run {
    WorkerId worker;
    Stealable::Seat seat;
    std::deque<TaskId> tasks = {};
    std::size_t prefetched = 0;  // from the front; those cannot be stolen
  };

  std::optional<TaskId> take(Run& run) {
    if (run.tasks.empty() && !unpacked_.empty()) {
      const Packing packing = pack_fairly(runtime_, std::exchange(unpacked_, {}), memory_bytes_);
      if (pays_for_packing_) runtime_.count_steps(packing.steps, kOnlyLock);
      deal(packing.order);
    }
    if (run.tasks.empty() && steals_) steal(run);
    if (run.tasks.empty()) return std::nullopt;
    const TaskId task = run.tasks.front();
    run.tasks.pop_front();
    run.prefetched -= run.prefetched > 0 ? 1 : 0;
    const std::size_t ahead =
        std::min<std::size_t>(run.tasks.size(), runtime_.node_of(run.worker) == kHostNode ? 0 : depth_);
    while (run.prefetched < ahead) runtime_.prefetch(run.tasks[run.prefetched++], run.worker);
    note_length(run);
    return task;
  }

  void note_length(const Run& run) {
    by_stealable_.change(run.seat,
                         {static_cast<std::ptrdiff_t>(run.prefetched) - std::ssize(run.tasks), run_of_[run.worker]});
  }

  void append(TaskId task, Run& run) {
    run.tasks.push_back(task);
    runtime_.plan(task, run.worker, planned_++);
  }

  // By run: what dealing one task at a time, to the run that would end first, comes to.
  std::map<std::uint32_t, std::size_t> count_shares(const std::vector<TaskId>& order) const {
    struct Offer {
      double end_s;
      std::uint32_t run;
      double mean_s;
      std::size_t length;

      auto operator<=>(const Offer&) const = default;
    };
    std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
    const auto offer = [&](std::uint32_t run, double mean_s, std::size_t length) {
      offers.push({mean_s * static_cast<double>(length), run, mean_s, length});
    };
    for (const auto& [group, runs] : runs_by_group_) {
      double mean_s = 0;
      for (const TaskId task : order)
        mean_s += runtime_.duration_s(task, runs_[runs.front()].worker, 0) / static_cast<double>(order.size());
      // Once there is an empty run for each task, no later one of the group would get any.
      std::size_t empty_runs = 0;
      for (auto run = runs.begin(); run != runs.end() && empty_runs < order.size(); ++run) {
        offer(*run, mean_s, runs_[*run].tasks.size() + 1);
        empty_runs += runs_[*run].tasks.empty() ? 1 : 0;
      }
    }
    std::map<std::uint32_t, std::size_t> counts;
    for (std::size_t dealt = 0; dealt < order.size(); ++dealt) {
      const Offer best = offers.top();
      offers.pop();
      ++counts[best.run];
      offer(best.run, best.mean_s, best.length + 1);
    }
    return counts;
  }

  void deal(const std::vector<TaskId>& order) {
    sleepers_.wake_for(waiting_tasks_, packed_groups_);
    auto next = order.begin();
    for (const auto& [index, count] : count_shares(order)) {
      Run& run = runs_[index];
      for (const auto end = next + static_cast<std::ptrdiff_t>(count); next != end; ++next) append(*next, run);
      note_length(run);
      if (sleepers_.has(run.worker)) runtime_.wake(run.worker);
    }
  }

  void steal(Run& thief) {
    const auto stealable = static_cast<std::size_t>(-by_stealable_.least().first);
    if (stealable == 0) return;
    Run& victim = runs_[by_stealable_.least().second];
    const std::size_t kept = victim.tasks.size() - (stealable + 1) / 2;
    for (std::size_t index = kept; index < victim.tasks.size(); ++index) append(victim.tasks[index], thief);
    victim.tasks.resize(kept);
    note_length(victim);
  }

  Runtime& runtime_;
  bool steals_;
  bool pays_for_packing_;
  std::size_t depth_;
  std::vector<Run> runs_;
  std::map<GroupId, std::vector<std::uint32_t>> runs_by_group_;
  Stealable by_stealable_;
  std::size_t waiting_tasks_ = 0;
  IdTable<std::uint32_t> run_of_{0, kNoId};  // by worker
  GroupSet packed_groups_ = 0;
  Bytes memory_bytes_ = kUnlimitedBytes;
  std::vector<TaskId> unpacked_;
  NodeRecycler memory_;
  TaskPool odd_tasks_{memory_};
  Sleepers sleepers_;
  std::int64_t planned_ = 0;
};

}  // namespace

SchedulerInfo hfp_scheduler() {
  return {"hfp",
          "packs ready tasks that share data; for independent tasks on GPUs short of memory",
          {{"steal", "true", "whether an idle device takes half of the longest run"},
           {"prefetch", "2", "tasks prefetched ahead for each GPU"},
           {"pays_for_packing", "true", "whether packing counts among its decisions, or is done off line"}},
          [](Runtime& runtime, const Options& options) -> std::unique_ptr<Scheduler> {
            return std::make_unique<Hfp>(runtime, options.parse("steal", parse_boolean),
                                         options.parse("pays_for_packing", parse_boolean),
                                         options.integer("prefetch", 1, kMaxQueueLength));
          },
          "belady"};
}

}  // namespace dagcast
