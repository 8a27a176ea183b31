// A plug-in whose policies each break the contract, or ask what StarPU cannot do, in the way that their option `fault`
// names.

#include <deque>

#include "schedulers/plugin.hpp"

namespace {

using namespace dagcast;

class FaultyScheduler final : public Scheduler {
 public:
  FaultyScheduler(Runtime& runtime, const Options& options) : runtime_(runtime), fault_(options.text("fault")) {
    if (fault_ == "constructor") throw std::runtime_error("no way to start");
  }

  void push(TaskId task, std::optional<WorkerId> /*releaser*/) override {
    const bool strikes = ++pushes_ == 3;
    if (strikes && fault_ == "throw") throw std::runtime_error("my queue is on fire");
    if (strikes && fault_ == "throw-int") throw 42;  // NOLINT(bugprone-std-exception-baseclass)
    if (strikes && fault_ == "bad-id") runtime_.priority(999'999);
    if (strikes && fault_ == "no-totals") runtime_.add_transfer_times(0, {});
    if (strikes && fault_ == "protect") runtime_.protect(0, 1, false);
    if (strikes && fault_ == "call_at") runtime_.call_at(0);
    if (strikes && fault_ == "queued_bytes") runtime_.queued_bytes(0, 1);
    if (strikes && fault_ == "twice") queue_.push_back(task);
    if (!strikes || (fault_ != "lose" && fault_ != "spin")) queue_.push_back(task);
    for (const WorkerId worker : runtime_.workers()) runtime_.wake(worker);
  }

  std::optional<Assignment> pop(WorkerId worker) override {
    const auto task = std::ranges::find_if(queue_, [&](TaskId one) { return runtime_.can_run(one, worker); });
    if (task == queue_.end()) {
      if (fault_ == "spin") runtime_.wake(worker);
      return std::nullopt;
    }
    const Assignment assignment{*task};
    queue_.erase(task);
    return assignment;
  }

 private:
  Runtime& runtime_;
  std::string fault_;
  std::deque<TaskId> queue_;
  int pushes_ = 0;
};

class FaultyEviction final : public EvictionPolicy {
 public:
  FaultyEviction(const MemoryView& /*memory*/, const Options& options) : fault_(options.text("fault")) {}

  std::optional<DataId> victim(const Shortage& /*shortage*/) override {
    if (fault_ == "throw") throw std::runtime_error("nothing is dear enough");
    return fault_ == "bad-id" ? std::optional<DataId>(999'999) : std::nullopt;
  }

 private:
  std::string fault_;
};

}  // namespace

DAGCAST_PLUGIN(plugin) {
  plugin.add_scheduler<FaultyScheduler>("faulty", "first come first served, but for one fault",
                                        {{"fault", "none", ""}});
  plugin.add_eviction<FaultyEviction>("stubborn", "never gives a proper victim", {{"fault", "none", ""}});
}
