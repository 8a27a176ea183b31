#pragma once

#include <string>
#include <vector>

#include "core/options.hpp"
#include "workloads/training/all_reduce.hpp"

namespace dagcast {

struct Optimizer {
  std::string_view name;
  std::string_view kernel;
  int states;  // values kept per parameter
};

/// A stream of requests, each of one batch.
struct Serving {
  std::uint32_t requests;
  double interval_s;
  bool is_poisson;
  std::uint64_t seed;
};

/// How a network is trained, or used for inference.
struct TrainingPlan {
  std::uint64_t batch;
  std::uint64_t microbatch;
  std::uint64_t samples;  // per epoch; a last batch or micro-batch may be short
  std::uint64_t epochs;
  Precision precision;
  Optimizer optimizer;
  AccessMode gradient_mode;  // reduce or accumulate
  bool recompute;
  bool is_by_layer;  // submits each layer for all micro-batches, not each micro-batch through all layers
  std::uint32_t replicas = 1;
  std::uint32_t stages = 1;
  bool is_gpipe = false;  // or else 1F1B
  AllReduce all_reduce = AllReduce::ring;
  Bytes bucket_bytes = 0;
  std::optional<Serving> serving = {};
  bool has_ranks = false;                       // replicas or stages were asked for, if only one
  std::optional<std::uint32_t> warmup;          // steps, or requests to each replica
  std::optional<std::uint32_t> in_flight = {};  // micro-batches of a replica; nothing leaves it to the machine
  std::optional<std::uint64_t> simulated_steps = {};

  std::uint64_t steps_per_epoch() const { return (samples + batch - 1) / batch; }
  std::uint64_t step_count() const { return steps_per_epoch() * epochs; }
};

struct TrainingDefaults {
  int batch = 128;
  int microbatch = 32;
  std::string optimizer = "sgd";
  std::string precision = "fp32";
  std::string order = "microbatch";
};

/// The options that every network takes, followed by `own`.
std::vector<OptionInfo> training_options(const TrainingDefaults& defaults, const std::vector<OptionInfo>& own);
TrainingPlan read_training_plan(const Options& options);

OptionInfo image_option(const std::string& fallback);
/// The option `image` as height x width x channels. A lone side or a missing channel count takes `channels`.
Shape read_image_option(const Options& options, std::uint64_t channels);

inline constexpr std::int64_t kMaxLayerWidth = std::int64_t{1} << 32;

}  // namespace dagcast
