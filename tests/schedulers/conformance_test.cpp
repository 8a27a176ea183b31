// Every registered scheduler with every registered eviction policy, on random machines and graphs.

#include <cstdlib>

#include "core/registry.hpp"
#include "sim/lower_bound.hpp"
#include "sim/process/child.hpp"
#include "sim/simgrid/simulation.hpp"
#include "support/fixtures.hpp"
#include "support/trace_checker.hpp"

namespace dagcast::test {
namespace {

std::uint64_t case_count() {
  const char* wanted = std::getenv("DAGCAST_CONFORMANCE_CASES");
  return wanted != nullptr ? std::stoull(wanted) : 24;
}

std::string verdict_on(
    const RandomCase& facts, const Scenario& scenario, const RunRequest& request,
    const std::function<void(Trace&)>& tamper = [](Trace&) {}) {
  return Child::fork([&] {
           Trace trace;
           Ledger ledger(scenario, &trace);
           run_on_simgrid(scenario, request, choose_policies(request, scenario.machine), ledger);
           RunResult result = ledger.result();
           const LowerBounds bounds = lower_bounds(scenario, Noise("none", 0), ledger.fates());
           result.lower_bound_s = std::max(bounds.critical_path_s, bounds.work_s);
           tamper(trace);
           const std::string violations = check_schedule(facts, trace, result) + check_data(facts, trace, result);
           return violations.empty() ? "conforms" : violations;
         })
      .reply();
}

std::vector<std::string> scheduler_variants() {
  std::vector<std::string> names = names_of(schedulers());
  names.insert(names.end(),
               {"eager:prefetch=3", "dmdas:gamma=1000", "darts:prefetch=6", "metis:steal=true", "hfp:steal=false"});
  return names;
}

class Conformance : public testing::TestWithParam<std::string> {};

TEST_P(Conformance, RandomGraphsRunCorrectlyWithEveryEviction) {
  for (std::uint64_t seed = 1; seed <= case_count(); ++seed) {
    const RandomCase facts(seed);
    const Scenario scenario(platform_of(facts.platform_text()), graph_of(facts.graph_text()));
    for (const EvictionInfo& eviction : eviction_policies()) {
      SCOPED_TRACE(fmt::format("case {} with {}", seed, eviction.name));
      EXPECT_NO_THROW(EXPECT_EQ(
          verdict_on(facts, scenario, {.scheduler = GetParam(), .eviction = eviction.name, .seed = seed}), "conforms"));
    }
  }
}

TEST_P(Conformance, ClustersDisksAndIrregularGraphsRunCorrectly) {
  for (int variant = 1; variant < RandomCase::kVariants; ++variant) {
    for (std::uint64_t seed = 1; seed <= case_count() / 2; ++seed) {
      const RandomCase facts(seed, static_cast<RandomCase::Variant>(variant));
      const Scenario scenario(platform_of(facts.platform_text()), graph_of(facts.graph_text()));
      const std::string& eviction = eviction_policies()[seed % eviction_policies().size()].name;
      SCOPED_TRACE(fmt::format("variant {}, case {} with {}", variant, seed, eviction));
      EXPECT_NO_THROW(EXPECT_EQ(
          verdict_on(facts, scenario, {.scheduler = GetParam(), .eviction = eviction, .seed = seed}), "conforms"));
    }
  }
}

TEST_P(Conformance, DegenerateCasesFinish) {
  const std::string platform = R"(
devices:
  cpu: {kind: cpu, count: 2, idle_power: 1W, busy_power: 2W}
  gpu: {kind: gpu, count: 2, memory: 1GB, link: {bandwidth: 1GB/s}, idle_power: 1W, busy_power: 2W})";
  const std::vector<std::pair<std::string, double>> graphs{
      {"tasks: []", 0},
      {"tasks: [{time: {cpu: 1s, gpu: 1s}}]", 1},
      {"data: {a: {size: 1MB}}\ntasks: [&w {write: a, time: {cpu: 1s, gpu: 1s}}, *w, *w]", 3},
      {"data: {a: {size: 0B}}\ntasks: [&u {update: a, time: {cpu: 0s, gpu: 0s}}, *u, *u]", 0}};
  for (const char* change : {"name=both", "devices.gpu.count=0", "devices.cpu.count=0"}) {
    for (const auto& [graph, makespan_s] : graphs) {
      EXPECT_EQ(run(platform, graph, {.scheduler = GetParam(), .overrides = {change}}).makespan_s, makespan_s)
          << change << graph;
    }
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
  const Scenario scenario(platform_of(facts.platform_text()), graph_of(facts.graph_text()));
  const auto verdict = [&](const std::function<void(Trace&)>& tamper) {
    return verdict_on(facts, scenario, {.scheduler = "eager"}, tamper);
  };
  EXPECT_EQ(verdict([](Trace&) {}), "conforms");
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
