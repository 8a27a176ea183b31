// A faulty policy must end in a message, not in a number.

#include "sim/engines/simgrid/simgrid_engine.hpp"
#include "sim/hosting/child.hpp"
#include "sim/hosting/policy_lookup.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

class Scripted final : public Scheduler {
 public:
  Scripted(Runtime& runtime, std::optional<Assignment> answer) : runtime_(runtime), answer_(answer) {}
  void push(TaskId /*task*/, std::optional<WorkerId> /*releaser*/) override { runtime_.wake(0); }
  std::optional<Assignment> pop(WorkerId /*worker*/) override { return answer_; }

 private:
  Runtime& runtime_;
  std::optional<Assignment> answer_;
};

class FixedVictim final : public EvictionPolicy {
 public:
  explicit FixedVictim(std::optional<DataId> answer) : answer_(answer) {}
  std::optional<DataId> victim(const Shortage& /*shortage*/) override { return answer_; }

 private:
  std::optional<DataId> answer_;
};

std::string failure_with(const std::function<void(PolicyChoice&)>& spoil) {
  const Scenario scenario(
      platform_of("devices: {gpu: {kind: gpu, memory: 1GB, link: {bandwidth: 1GB/s}}, cpu: {kind: cpu}}"), graph_of(R"(
data: {a: {size: 1GB}, b: {size: 1GB}}
tasks:
  - {name: first, read: a, time: {gpu: 1s}}
  - {name: second, read: b, after: first, time: {gpu: 1s}}
  - {name: host, time: {cpu: 1s}})"));
  const RunRequest request{.scheduler = "eager"};
  PolicyChoice policies = choose_policies(request, scenario.machine);
  spoil(policies);
  return simulation_error_of([&] {
    Child::fork([&] {
      Ledger ledger(scenario, nullptr);
      run_on_simgrid(scenario, request, policies, ledger);
      return "finished";
    }).reply();
  });
}

TEST(PolicyFaults, ASchedulersAreNamed) {
  const auto failure = [](std::optional<Assignment> answer) {
    return failure_with([&](PolicyChoice& policies) {
      policies.make_scheduler = [answer](Runtime& runtime) { return std::make_unique<Scripted>(runtime, answer); };
    });
  };
  EXPECT_TRUE(mentions(failure(std::nullopt), {"3 of 3 tasks unfinished",
                                               "'first' is ready, and waits for the scheduler", "'eager' has lost"}));
  EXPECT_TRUE(mentions(failure(Assignment{0}), {"scheduler 'eager'", "'first'", "popped before"}));
  EXPECT_TRUE(mentions(failure(Assignment{2}), {"'host' to gpu0", "cannot run it"}));
  EXPECT_TRUE(mentions(failure(Assignment{9}), {"does not exist"}));
}

TEST(PolicyFaults, AnEvictionPolicysAreNamed) {
  const auto failure = [](std::optional<DataId> answer) {
    return failure_with([&](PolicyChoice& policies) {
      policies.make_eviction = [answer](const MemoryView&) { return std::make_unique<FixedVictim>(answer); };
    });
  };
  EXPECT_TRUE(mentions(failure(std::nullopt), {"'second' on gpu0 waits for room for 'b'", "'lru' gave no victim"}));
  EXPECT_TRUE(mentions(failure(1), {"eviction policy 'lru' chose"}));
}

}  // namespace
}  // namespace dagcast::test
