#pragma once

#include <array>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "core/options.hpp"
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
  bool is_reentrant = false;  // all of a block runs again, and not only what the backward pass needs
};

/// The first three are a cross-entropy: one kernel, one that turns the logits into their gradient, or PyTorch's
/// operators.
enum class Loss : std::uint8_t { fused, in_place, eager, sum };

/// Each ZeRO stage shards one thing more than the one before (Rajbhandari et al., 2020).
enum class Sharding : std::uint8_t { none, optimizer, gradients, weights };

/// What lives in host RAM.
struct Offload {
  bool momentum = false;
  bool variance = false;
  bool master = false;
  bool weights = false;
  bool gradients = false;
  bool residuals = false;  // what passes between blocks
  bool activations = false;
  bool updates_on_host = false;

  bool operator==(const Offload&) const = default;
};

/// How the layers are shared out among the stages.
struct StageCut {
  enum class Rule : std::uint8_t { work, blocks, weights, given };

  Rule rule = Rule::work;
  std::vector<std::uint32_t> blocks = {};
};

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
  std::optional<Precision> gradient_precision = {};  // nothing for that of the weights
  Mesh mesh = {};
  bool is_sequence_parallel = false;
  bool gathers_again = true;  // the rows that sequence parallelism shares out, for the backward pass
  bool overlaps_tensor = true;
  std::uint64_t vocabulary_multiple = 1;  // on each rank
  std::uint32_t interleave = 1;
  StageCut cut = {};
  bool is_gpipe = false;  // or else 1F1B
  Sharding sharding = Sharding::none;
  std::uint32_t prefetch = 1;
  Offload offload = {};
  bool all_reduces_by_tree = false;
  Bytes bucket_bytes = 0;
  std::optional<Serving> serving = {};
  bool has_ranks = false;                       // a mesh or an offload was asked for, if only of one rank
  std::optional<std::uint32_t> warmup;          // steps, or requests to each replica
  std::optional<std::uint32_t> in_flight = {};  // micro-batches of a replica; nothing leaves it to the machine
  std::optional<std::uint64_t> simulated_steps = {};
  bool is_kept_in_order = false;         // by the runtime, on every rank
  bool may_fold_ranks = false;           // on this machine, ranks that do the same would take the same time
  double most_tasks_in_full = INFINITY;  // of a step; past that, micro-batches are repeated

  Bytes weight_bytes(const Parameter& parameter) const {
    return parameter.element_bytes > 0 ? parameter.element_bytes : element_bytes(precision);
  }
  Bytes gradient_bytes(const Parameter& parameter) const {
    return gradient_precision ? std::max(weight_bytes(parameter), element_bytes(*gradient_precision))
                              : weight_bytes(parameter);
  }
  /// The elements that one rank keeps of what is sharded from this stage of ZeRO on.
  std::uint64_t kept_elements(const Parameter& parameter, Sharding from) const {
    const std::uint64_t sharers = sharding >= from && !parameter.is_buffer ? mesh.size_of(parameter.copies) : 1;
    return (parameter.elements + sharers - 1) / sharers;
  }

  bool replicas_meet_in_each_microbatch() const { return sharding >= Sharding::gradients || mesh.expert_parallel > 1; }
  /// Such replicas need equal shares, so their batch is padded, as by DistributedSampler.
  std::uint64_t padded(std::uint64_t batch_samples) const {
    return replicas_meet_in_each_microbatch() ? (batch_samples + mesh.replicas - 1) / mesh.replicas * mesh.replicas
                                              : batch_samples;
  }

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

/// Those of the options that say how a framework works, and so may have a default in a runtime.
inline constexpr std::array<std::string_view, 13> kFrameworkOptions{
    "attention",    "bucket",   "checkpoints", "gradient_precision", "kernels", "pad_vocabulary", "prefetch",
    "stage_blocks", "regather", "state",       "tensor_overlap",     "update",  "allreduce"};

OptionInfo image_option(const std::string& fallback);
/// The option `image` as height x width x channels. A lone side or a missing channel count takes `channels`.
Shape read_image_option(const Options& options, std::uint64_t channels);

inline constexpr std::int64_t kMaxLayerWidth = std::int64_t{1} << 32;

}  // namespace dagcast
