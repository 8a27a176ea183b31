#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/options.hpp"
#include "workloads/training/all_reduce.hpp"
#include "workloads/training/operator_graph.hpp"

namespace dagcast {

struct Optimizer {
  std::string_view name;
  std::string_view kernel;  // empty for no update
  int states;               // values kept per parameter
};

/// A stream of requests, each of one batch.
struct Serving {
  std::uint32_t requests;
  double interval_s;
  bool is_poisson;
  std::uint64_t seed;
};

/// Which activations the backward pass computes again.
struct Recomputation {
  bool by_block = false;  // or by segment, in a network that has no blocks
  bool by_segment = false;
  std::set<Region> regions = {};
};

/// The first three are a cross-entropy: one kernel, one that turns the logits into their gradient, or PyTorch's
/// operators.
enum class Loss : std::uint8_t { fused, in_place, eager, sum };

/// How a network is trained, or used for inference.
struct TrainingPlan {
  std::uint64_t batch;
  std::uint64_t microbatch;
  std::uint64_t samples;  // per epoch; a last batch or micro-batch may be short
  std::uint64_t epochs;
  Precision precision;  // never fp8, which only some products use
  bool has_fp8_products;
  Precision state_precision;
  Optimizer optimizer;
  AccessMode gradient_mode;  // reduce or accumulate
  Recomputation recompute;
  bool has_backward;
  Loss loss;
  std::uint32_t loss_chunks;
  std::uint64_t adapter_rank;  // 0 for none
  std::uint32_t frozen_blocks;
  std::vector<std::string> frozen_layers;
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
  std::string batch = "128";  // these are empty where they follow from the model
  std::string microbatch = "32";
  std::string optimizer = "sgd";
  std::string precision = "fp32";
  std::string order = "microbatch";
  std::string gradients = "reduce";
};

/// The options that every network takes, followed by `own`.
std::vector<OptionInfo> training_options(const TrainingDefaults& defaults, const std::vector<OptionInfo>& own);
TrainingPlan read_training_plan(const Options& options);

OptionInfo image_option(const std::string& fallback);
/// The option `image` as height x width x channels. A lone side or a missing channel count takes `channels`.
Shape read_image_option(const Options& options, std::uint64_t channels);

inline constexpr std::int64_t kMaxLayerWidth = std::int64_t{1} << 32;

}  // namespace dagcast
