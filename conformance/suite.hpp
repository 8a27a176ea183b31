#pragma once

#include <functional>
#include <optional>

#include "conformance/random_case.hpp"
#include "sim/request.hpp"
#include "sim/traces/trace.hpp"

namespace dagcast::conformance {

inline constexpr std::uint64_t kUsualCases = 24;

/// The policies that are run together.
struct Subject {
  std::vector<std::string> schedulers;
  std::vector<std::string> evictions;
  std::uint64_t first_seed = 1;
};

/// With each built-in eviction policy.
Subject scheduler_subject(const std::string& scheduler);
/// With built-in schedulers that prefetch and plan in different ways.
Subject eviction_subject(const std::string& eviction);

/// One run, with the texts of its two files.
struct Case {
  std::string platform_text;
  std::string graph_text;
  RunRequest request;
};

struct Failure {
  std::string cause;
  Case run;
};

struct PartOutcome {
  std::size_t runs = 0;
  std::optional<Failure> failure;  // the first, which ends the part
  std::string why_skipped;
};

struct Part {
  std::string name;
  /// Forks for each run, so only for a process with one thread. Raises InputError for a bad name or option.
  std::function<PartOutcome(const Subject& subject, std::uint64_t cases)> run;
  bool is_on_default_engine = true;
};

const std::vector<Part>& parts();

/// Runs the case on the default engine, and returns its first violation, or no text. `tamper` tests the checkers.
std::string violation_in(const RandomCase& facts, const RunRequest& request,
                         const std::function<void(Trace&)>& tamper = {});

}  // namespace dagcast::conformance
