#include "study/analysis/statistics.hpp"

#include "core/random.hpp"
#include "study/analysis/analysis.hpp"
#include "study/study_file.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

// Student's t for 4 degrees of freedom at 97.5% is 2.776, and these samples have a variance of 2.5.
TEST(Statistics, TheIntervalMatchesTheTTable) {
  const Estimate estimate = estimate_mean(std::vector<double>{1, 2, 3, 4, 5});
  EXPECT_EQ(estimate.mean, 3);
  EXPECT_NEAR(*estimate.margin, 2.776 * std::sqrt(2.5 / 5), 1e-3);
  EXPECT_FALSE(estimate_mean(std::vector<double>{1}).margin);
}

TEST(Study, EveryKindOfQuantityHasItsValueInSiUnits) {
  for (const char* text : {"2000", "2kB", "2000s", "2kB/s", "2kFLOP/s", "2kFLOP", "2kW", "2kHz", "200000%"})
    EXPECT_EQ(in_si_units(text), 2000) << text;
}

TEST(Statistics, PairingSeesASmallSteadyGapThroughLargeSharedLuck) {
  const Ranking ranking = rank_paired({{10.1, 20.11, 30.09, 40.1}, {10, 20, 30, 40}, {9, 23, 28, 41}});
  EXPECT_EQ(ranking.best, 1);
  EXPECT_EQ(ranking.tied, std::vector<std::size_t>{2});
}

TEST(Statistics, EqualSchedulersGetAWinnerAboutOneTimeInTwentyAtMost) {
  constexpr int kTrials = 3000;
  RandomStream random(1);
  for (const std::size_t count : {2, 4}) {
    int separated = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      std::vector<std::vector<double>> series(count, std::vector<double>(8));
      for (auto& samples : series) std::ranges::generate(samples, [&] { return 100 + random.standard_normal(); });
      separated += rank_paired(series).tied.size() < count - 1 ? 1 : 0;
    }
    EXPECT_LT(separated, 0.06 * kTrials);
    EXPECT_GT(separated, 0.02 * kTrials);
  }
}

// With 3 degrees of freedom, t is 3.182 at 97.5% and 5.841 at 99.5%. The differences are 4, 5, 6 and 9.
TEST(Statistics, AnIntervalWidensWithTheNumberOfComparisons) {
  const std::vector<double> reference{10, 20, 30, 40};
  const std::vector<double> samples{14, 25, 36, 49};
  const double standard_error = std::sqrt(14.0 / 3 / 4);
  const PairedDifference alone = paired_difference(samples, reference, 1);
  const PairedDifference among_five = paired_difference(samples, reference, 5);
  EXPECT_EQ(alone.gap.mean, 6);
  EXPECT_NEAR(*alone.gap.margin, 3.182 * standard_error, 1e-3);
  EXPECT_NEAR(*among_five.gap.margin, 5.841 * standard_error, 1e-3);
  EXPECT_TRUE(alone.is_clear);
  EXPECT_FALSE(among_five.is_clear);
}

TEST(Statistics, TheParetoFrontIsWhatNothingBeats) {
  RandomStream random(2);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<TimeAndEnergy> points(trial % 12);
    for (TimeAndEnergy& point : points) point = {std::floor(5 * random.uniform()), std::floor(5 * random.uniform())};
    std::vector<bool> unbeaten;
    for (const TimeAndEnergy own : points) {
      unbeaten.push_back(std::ranges::none_of(points, [&](TimeAndEnergy other) {
        return other.time_s <= own.time_s && other.energy_j <= own.energy_j &&
               other.time_s + other.energy_j < own.time_s + own.energy_j;
      }));
    }
    EXPECT_EQ(pareto_front(points), unbeaten);
  }
}

// Uncorrected, the 12 policy pairs and 9 steps of such a study would give a false verdict more than half the time.
TEST(Analysis, AWholeStudyOfEqualsFindsADifferenceAboutOneTimeInTwentyAtMost) {
  const Study study = parse_study(
      "format: 1\nplatforms: p\nworkloads: w\nschedulers: [a, b, c]\nvary: {x: [1, 2, 3, 4]}\nruns: 6", "s.yaml");
  constexpr int kTrials = 1000;
  RandomStream random(3);
  int false_verdicts = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<RunRecord> records(study.run_count(), {RunStatus::ok, "", {.groups_without_power = {"cpu"}}});
    for (RunRecord& record : records) record.result.makespan_s = 100 + random.standard_normal();
    const Analysis analysis = analyse(study, records);
    ASSERT_EQ(analysis.comparisons, 12 + 9);
    false_verdicts += std::ranges::any_of(analysis.differences, &Difference::is_clear) ? 1 : 0;
  }
  EXPECT_LT(false_verdicts, 0.06 * kTrials);
  EXPECT_GT(false_verdicts, 0.02 * kTrials);
}

}  // namespace
}  // namespace dagcast::test
