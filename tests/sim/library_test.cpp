#include <future>

#include "sim/hosting/child.hpp"
#include "sim/scenario/noise.hpp"
#include "sim/simulate.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

const RunRequest kA{.platform = "mirage", .workload = "cholesky:tiles=8", .scheduler = "dmdas", .noise = "measured"};
const RunRequest kB{.platform = "h100", .workload = "mlp", .scheduler = "random"};

TEST(Library, ARunIsUnaffectedByTheOnesBefore) {
  const std::string first = to_json(simulate(kA));
  EXPECT_NE(to_json(simulate(kB)), first);
  EXPECT_EQ(to_json(simulate(kA)), first);
  EXPECT_EQ(to_json(run(kA)), first);
}

TEST(Library, ThreadsMayRunAtOnce) {
  std::vector<std::future<RunResult>> results;
  results.reserve(4);
  for (int i = 0; i < 4; ++i) results.push_back(std::async(std::launch::async, simulate, kA));
  const double makespan_s = simulate(kA).makespan_s;
  for (auto& result : results) EXPECT_EQ(result.get().makespan_s, makespan_s);
}

TEST(Library, ErrorsKeepTheirKindAndMessage) {
  EXPECT_TRUE(mentions(input_error_of([] { simulate({"mirage", "cholesky", "dmdass"}); }), {"did you mean 'dmdas'"}));
  const auto crash = []() -> std::string {
    std::fputs("last words", stderr);
    std::abort();
  };
  EXPECT_TRUE(mentions(simulation_error_of([&] { Child::fork(crash).reply(); }), {"signal", "last words"}));
}

TEST(Noise, HasTheCostsMeanAndTheChosenSpread) {
  constexpr int kDraws = 40000;
  const Cost measured{2, CostClass::measured, 0.3};
  for (const auto& [setting, cost, spread] :
       {std::tuple("5%", measured, 0.05), {"measured", measured, 0.3}, {"measured", Cost{2}, 0.01}}) {
    const Noise noise(setting, 7);
    double sum = 0;
    double squares = 0;
    for (int task = 0; task < kDraws; ++task) {
      const double deviation = noise.duration_s(cost, task, 0) / 2 - 1;
      sum += deviation;
      squares += deviation * deviation;
    }
    EXPECT_NEAR(sum / kDraws, 0, 4 * spread / std::sqrt(kDraws));
    EXPECT_NEAR(std::sqrt(squares / kDraws) / spread, 1, 0.02);
  }
}

TEST(Noise, EverySchedulerMeetsTheSameLuck) {
  const auto total_s = [](const char* scheduler, std::uint64_t seed) {
    const RunResult result = run({.platform = "sirocco",
                                  .workload = "cholesky:tiles=6",
                                  .scheduler = scheduler,
                                  .overrides = {"devices.cpu.count=0"},
                                  .noise = "20%",
                                  .seed = seed});
    double sum_s = 0;
    for (const WorkerResult& worker : result.workers) sum_s += worker.executing_s;
    return sum_s;
  };
  EXPECT_NEAR(total_s("dmdas", 1), total_s("random", 1), 1e-12);
  EXPECT_GT(std::abs(total_s("dmdas", 1) - total_s("dmdas", 2)), 1e-5);
}

}  // namespace
}  // namespace dagcast::test
