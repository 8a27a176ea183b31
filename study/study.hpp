#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "study/quantities.hpp"
#include "study/run_set.hpp"
#include "study/search/goal.hpp"

namespace dagcast {

// A varied path that starts with one of these is an option, and any other is a field of the platform.
inline constexpr std::string_view kWorkloadPrefix = "workload.";
inline constexpr std::string_view kSchedulerPrefix = "scheduler.";
inline constexpr std::string_view kEvictionPrefix = "eviction.";
/// Each of its values is several of the workload's options.
inline constexpr std::string_view kPlanPath = "workload.plan";

struct Level {
  std::string text;   // as typed
  std::string place;  // where, for messages
  /// Among the schedulers: this is a runtime that has none, as --runtime would name it.
  std::optional<std::string> own_runtime = {};
};

struct Factor {
  std::string name;  // its column in results.csv
  std::vector<Level> levels;
  bool is_runtime = false;                 // its levels are as for --runtime
  std::optional<std::size_t> leader = {};  // an earlier factor that it is paired with: they take their levels in step
  std::vector<bool> takers = {};  // of a policy's option: whether each scheduler, or each eviction policy, has it

  bool is_workload_option() const { return name.starts_with(kWorkloadPrefix); }
  bool is_policy_option() const { return name.starts_with(kSchedulerPrefix) || name.starts_with(kEvictionPrefix); }
};

/// A grid of runs. A configuration takes one level of each factor; they are numbered with the last factor changing
/// fastest, and each has `runs` consecutive runs. A policy is a scheduler with an eviction policy, and a setting is all
/// the rest, so a setting's configurations are consecutive too.
struct Study {
  static constexpr std::size_t kPlatform = 0;
  static constexpr std::size_t kWorkload = 1;
  static constexpr std::size_t kFirstVaried = 2;

  std::string title;
  std::vector<Factor>
      factors;  // the platform, the workload, any runtimes, varied paths, engine, scheduler and eviction
  std::vector<Level> overrides;  // PATH=VALUE, for every run
  std::string noise = "measured";
  std::uint64_t first_seed = 1;
  std::size_t runs = 10;
  double timeout_s = 0;  // 0 for none
  std::optional<double> price_per_kwh;
  bool is_robust = false;
  bool wants_figures = false;
  std::optional<Goal> goal = {};  // of a search
  std::string place = {};         // of the file, for messages

  /// Where the plans of several machines are listed together: whether a configuration's plan is one of its machine's.
  std::function<bool(const Study&, std::size_t configuration)> has_own_plan = {};
  double share_with_own_plan = 1;

  bool is_valid(std::size_t configuration) const { return !has_own_plan || has_own_plan(*this, configuration); }
  std::size_t valid_count() const {
    return std::llround(share_with_own_plan * static_cast<double>(configuration_count()));
  }
  std::size_t engine_factor() const { return factors.size() - 3; }
  std::size_t scheduler_factor() const { return factors.size() - 2; }
  std::size_t eviction_factor() const { return factors.size() - 1; }

  /// How far apart two configurations are that differ by one level of the factor.
  std::size_t stride(std::size_t factor) const;
  std::size_t configuration_count() const { return stride(kPlatform) * factors[kPlatform].levels.size(); }
  std::size_t run_count() const { return configuration_count() * runs; }
  std::size_t policy_count() const { return stride(engine_factor()); }
  std::size_t setting_count() const { return configuration_count() / policy_count(); }
  /// Consecutive configurations that share a platform and a workload, if not always a runtime.
  std::size_t configurations_per_scenario() const { return policy_count() * factors[engine_factor()].levels.size(); }

  /// Those through which the user chooses a step's batch.
  std::vector<std::size_t> batch_factors() const;
  /// The factor and those that are paired with it, in order.
  std::vector<std::size_t> axis(std::size_t factor) const;
  std::string axis_name(std::size_t factor) const;
  std::string axis_text(std::size_t factor, std::size_t index) const;

  std::size_t level_index(std::size_t configuration, std::size_t factor) const {
    return configuration / stride(factor) % factors[factor].levels.size();
  }
  const Level& level(std::size_t configuration, std::size_t factor) const {
    return factors[factor].levels[level_index(configuration, factor)];
  }
  std::size_t with_level(std::size_t configuration, std::size_t factor, std::size_t index) const {
    return configuration - level_index(configuration, factor) * stride(factor) + index * stride(factor);
  }
  RunRequest request(std::size_t run) const;
  /// It refers to this study.
  RunSet run_set() const;
  /// Whether the factor is an option that the configuration's policy lacks.
  bool ignores(std::size_t configuration, std::size_t factor) const;
  bool has_own_runtime(std::size_t configuration) const {
    return level(configuration, scheduler_factor()).own_runtime.has_value();
  }
  /// The scheduler's own choices of runtime, engine and eviction mean nothing to a runtime that has no scheduler, nor
  /// does an option to a policy that lacks it. The first configuration that makes the same runs.
  std::size_t original(std::size_t configuration) const;
  /// Whether one loaded scenario serves both.
  bool share_scenario(std::size_t configuration, std::size_t other) const;

  /// The levels of those of the chosen factors that have several: "devices.gpu.count=2, dmdas".
  std::string label(std::size_t configuration, const std::vector<std::size_t>& chosen) const;
  std::string label(std::size_t configuration) const;
  std::string setting_label(std::size_t configuration) const;
  std::string policy_label(std::size_t configuration) const;
};

/// Moves the runtimes that have no scheduler from their own factor to that of the schedulers, as contenders. With
/// neither schedulers nor runtimes, the one contender is PyTorch. Paths start from `folder`.
void seat_contenders(Study& study, const std::string& folder = "");

/// As `run` and `compare` have it: one setting, or one for each of the `runtimes`. The request's own scheduler is
/// unused.
Study study_of(const RunRequest& common, const std::vector<std::string>& schedulers, std::size_t runs,
               const std::vector<std::string>& runtimes = {});

/// "gpt2" or "gpt2:batch=8", and then "stages=2".
void add_options(std::string& spec, const std::string& options);

}  // namespace dagcast
