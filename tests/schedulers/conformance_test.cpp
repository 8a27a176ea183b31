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
  for (const conformance::Part& part : conformance::parts()) {
    if (!part.is_on_default_engine) continue;
    const conformance::PartOutcome outcome = part.run(conformance::scheduler_subject(GetParam()), case_count());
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
