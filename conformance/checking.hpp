#pragma once

#include <fmt/core.h>

#include <stdexcept>

#include "conformance/random_case.hpp"
#include "sim/traces/trace.hpp"

// What the schedule's checker and the data's have in common.
namespace dagcast::conformance {

using Execution = Trace::Execution;

// SimGrid works to a nanosecond, and a trace file rounds each date to one.
inline constexpr double kToleranceS = 2e-9;

template <class... Args>
void require(bool holds, fmt::format_string<Args...> format, Args&&... args) {
  if (!holds) throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

template <class Check>
std::string first_violation(Check check) {
  try {
    check();
  } catch (const std::runtime_error& violation) {
    return violation.what();
  }
  return "";
}

// GPUs are numbered first.
inline std::size_t kind_of(const RandomCase& facts, WorkerId worker) {
  return worker < facts.nodes * facts.gpus ? 1 : 0;
}
inline MemoryId memory_of(const RandomCase& facts, WorkerId worker) {
  if (kind_of(facts, worker) == 1) return worker + 1 + worker / facts.gpus;
  return (worker - facts.nodes * facts.gpus) / facts.cpus * (facts.gpus + 1);
}
inline std::uint32_t node_of(const RandomCase& facts, WorkerId worker) {
  return memory_of(facts, worker) / (facts.gpus + 1);
}
inline bool is_disk(const RandomCase& facts, MemoryId memory) { return memory == facts.nodes * (facts.gpus + 1); }
inline bool is_host_ram(const RandomCase& facts, MemoryId memory) {
  return memory % (facts.gpus + 1) == 0 && !is_disk(facts, memory);
}
inline bool is_dynamic(const RandomCase& facts) {
  return facts.variant == RandomCase::Variant::pruning || facts.variant == RandomCase::Variant::unfolding;
}
}  // namespace dagcast::conformance
