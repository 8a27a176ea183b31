// Every registered scheduler with every registered eviction policy, on random machines and graphs.

#include <cstdlib>

#include "conformance/suite.hpp"
#include "core/registry.hpp"
#include "schedulers/scheduler.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

using conformance::RandomCase;

std::uint64_t case_count() {
  const char* wanted = std::getenv("DAGCAST_CONFORMANCE_CASES");
  return wanted != nullptr ? std::stoull(wanted) : conformance::kUsualCases;
}

std::vector<std::string> scheduler_variants() {
  std::vector<std::string> names = names_of(schedulers());
  names.insert(names.end(),
               {"eager:prefetch=3", "dmdas:gamma=1000", "darts:prefetch=6", "metis:steal=true", "hfp:steal=false"});
  return names;
}

class Conformance : public testing::TestWithParam<std::string> {};

TEST_P(Conformance, EveryPartPassesOnTheDefaultEngine) {
  // Each scheduler meets cases of its own.
  conformance::Subject subject = conformance::scheduler_subject(GetParam());
  const std::vector<std::string> variants = scheduler_variants();
  subject.first_seed += case_count() * (std::ranges::find(variants, GetParam()) - variants.begin());
  for (const conformance::Part& part : conformance::parts()) {
    if (!part.is_on_default_engine) continue;
    const conformance::PartOutcome outcome = part.run(subject, case_count());
    EXPECT_GE(outcome.runs, std::min<std::size_t>(12, case_count() / 2)) << part.name;
    if (!outcome.failure) continue;
    const RunRequest& request = outcome.failure->run.request;
    ADD_FAILURE() << part.name << ", seed " << request.seed << " with " << request.eviction << ": "
                  << outcome.failure->cause;
  }
}

INSTANTIATE_TEST_SUITE_P(Schedulers, Conformance, testing::ValuesIn(scheduler_variants()), [](const auto& test) {
  std::string name = test.param;
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
});

// Relays from the disk could take the room that a task and a write-back waited for, again and again.
TEST(RareCases, AGpuWithoutRoomDoesNotKeepHostRamFull) {
  EXPECT_EQ(conformance::violation_in(RandomCase(2234, RandomCase::Variant::disk),
                                      {.scheduler = "dmdar", .eviction = "luf", .seed = 2234}),
            "");
}

TEST(RareCases, ACrowdedKernelOutlastsTheOverheadBookedAfterIt) {
  EXPECT_EQ(conformance::violation_in(RandomCase(1568, RandomCase::Variant::priced),
                                      {.scheduler = "dm", .eviction = "lru", .seed = 1568}),
            "");
}

TEST(TraceChecker, CatchesATaskThatStartsBeforeItsDate) {
  RandomCase facts(1);
  facts.tasks.back().submit_at_s = 10;
  facts.tasks.back().more_fields = "";
  // So it breaks no other rule.
  facts.tasks.back().accesses.clear();
  facts.tasks.back().after.clear();
  EXPECT_EQ(conformance::violation_in(facts, {.scheduler = "eager"}), "");
  const auto hurry = [&](Trace& trace) {
    Trace::Execution& last = *std::ranges::find(trace.executions, facts.tasks.size() - 1, &Trace::Execution::task);
    last.end_s -= last.start_s - 9;
    last.start_s = 9;
  };
  EXPECT_TRUE(
      mentions(conformance::violation_in(facts, {.scheduler = "eager"}, hurry), {"before it could be submitted"}));
}

TEST(TraceChecker, CatchesEachKindOfFault) {
  std::uint64_t seed = 1;
  while (RandomCase(seed).gpus < 2 || RandomCase(seed).gpu_bytes > 12000000 || RandomCase(seed).data.size() < 15)
    ++seed;
  const RandomCase facts(seed);
  const auto verdict = [&](const std::function<void(Trace&)>& tamper) {
    return conformance::violation_in(facts, {.scheduler = "eager"}, tamper);
  };
  EXPECT_EQ(verdict([](Trace&) {}), "");
  EXPECT_TRUE(mentions(verdict([](Trace& trace) { trace.executions.erase(trace.executions.begin()); }), {"never ran"}));
  EXPECT_TRUE(
      mentions(verdict([](Trace& trace) { trace.executions.push_back(trace.executions[0]); }), {"two tasks at once"}));
  EXPECT_TRUE(mentions(verdict([](Trace& trace) { trace.transfers.clear(); }), {"wrong value"}));
  EXPECT_TRUE(mentions(verdict([](Trace& trace) {
                         std::erase_if(trace.buffer_events, [](const auto& event) {
                           return event.kind != Trace::BufferEvent::Kind::allocated;
                         });
                       }),
                       {"holds"}));
}

}  // namespace
}  // namespace dagcast::test
