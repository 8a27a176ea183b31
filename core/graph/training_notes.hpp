#pragma once

#include <array>
#include <string>
#include <string_view>

#include "core/graph/kernel.hpp"

namespace dagcast {

/// What a datum is to a network. Activations include their own gradients. Samples are streamed: a "won't use" hint
/// frees their copies on devices, as a framework frees each batch.
enum class TensorKind : std::uint8_t { other, weights, gradients, optimizer_state, activations, samples };
inline constexpr std::array<std::string_view, 6> kTensorKindNames{"other",           "weights",     "gradients",
                                                                  "optimizer_state", "activations", "samples"};

/// As a limit on the micro-batches that are alive at once.
inline constexpr std::uint32_t kAllInFlight = kNoId;

/// A number, or "all".
std::uint32_t parse_in_flight(std::string_view text);

/// What a graph that was just built from a network knows of it. A graph file does not keep this.
struct NetworkNotes {
  std::uint64_t batch = 0;
  std::uint64_t microbatch = 0;
  std::string definition;  // the JSON from which dagcast_measure.py builds the real step; empty if it cannot
};

/// What the counted tasks of a training graph add up to.
struct TrainingRun {
  std::uint64_t steps = 0;
  std::uint64_t samples = 0;
  std::uint64_t tokens_per_sample = 0;  // 0 where samples are not sequences
  double model_flops = 0;               // of the forward and backward passes, without recomputation
  Precision precision = Precision::fp32;
  // Of the whole run. They are larger than the two above where the graph holds only its first steps.
  std::uint64_t run_steps = 0;
  std::uint64_t run_samples = 0;
  std::uint32_t ranks_per_stage = 0;  // 0 without a pipeline

  /// The factor from the graph's totals to the whole run's.
  double scale() const { return static_cast<double>(run_samples) / static_cast<double>(samples); }
};

}  // namespace dagcast
