#include "workloads/training/training_plan.hpp"

#include <algorithm>
#include <array>

#include "core/registry.hpp"
#include "core/units.hpp"
#include "workloads/training/option_reading.hpp"
#include "workloads/training/parallel_options.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

constexpr std::array kOptimizers{Optimizer{"sgd", "sgd_update", 0}, Optimizer{"momentum", "momentum_update", 1},
                                 Optimizer{"adam", "adam_update", 2}, Optimizer{"none", "", 0}};

constexpr std::int64_t kMostLossChunks = 4096;

void read_precisions(const Options& options, TrainingPlan& plan) {
  plan.precision = options.parse("precision", parse_precision);
  plan.has_fp8_products = plan.precision == Precision::fp8;
  if (plan.has_fp8_products) plan.precision = Precision::bf16;
  plan.state_precision = options.parse("state", parse_precision);
  if (choose(options, "gradient_precision", {"weights", "fp32"}) == 1) plan.gradient_precision = Precision::fp32;
  if (element_bytes(plan.precision) >= element_bytes(Precision::fp32)) {
    const Precision own = plan.precision == Precision::fp64 ? Precision::fp64 : Precision::fp32;
    if (options.given("state") && plan.state_precision != own)
      options.fail("state",
                   fmt::format("in {} the state is in {} too", precision_name(plan.precision), precision_name(own)));
    plan.state_precision = own;
  } else if (plan.state_precision != Precision::fp32 && element_bytes(plan.state_precision) != 2) {
    options.fail("state", "give fp32, bf16 or fp16");
  }
}

Recomputation parse_recomputation(std::string_view text) {
  struct Choice {
    std::string_view name;
    Recomputation parts;
  };
  static const std::vector<Choice> kChoices{{"none", {}},
                                            {"full", {.by_block = true}},
                                            {"segments", {.by_segment = true}},
                                            {"selective", {.regions = {Region::attention}}},
                                            {"attention", {.regions = {Region::attention}}},
                                            {"mlp", {.regions = {Region::mlp, Region::activation}}},
                                            {"activation", {.regions = {Region::activation}}},
                                            {"norm", {.regions = {Region::norm}}}};
  try {
    return {.by_block = parse_boolean(text)};
  } catch (const InputError&) {
    Recomputation all;
    for (const std::string& name : split(lower_case(text), '+')) {
      const Recomputation& parts = require_named(kChoices, trim(name), "choice").parts;
      all.by_block |= parts.by_block;
      all.by_segment |= parts.by_segment;
      all.regions.insert(parts.regions.begin(), parts.regions.end());
    }
    return all;
  }
}

void read_backward(const Options& options, TrainingPlan& plan) {
  if (!plan.has_backward) {
    refuse(options,
           {"optimizer", "state", "gradients", "recompute", "loss", "loss_chunks", "freeze", "schedule", "allreduce",
            "bucket", "gradient_precision", "checkpoints", "update"},
           plan.serving ? "it is for training, and requests are for inference" : "it needs the backward pass");
    plan.optimizer = kOptimizers.back();
  }
  plan.recompute = options.parse("recompute", parse_recomputation);
  plan.recompute.is_reentrant = choose(options, "checkpoints", {"lazy", "reentrant"}) == 1;
  if (!options.given("recompute")) refuse(options, {"checkpoints"}, "it needs the option recompute");
  plan.loss = choose(options, "loss", {"cross_entropy", "sum"}) == 1 ? Loss::sum : Loss::fused;
  plan.loss_chunks = options.integer("loss_chunks", 1, kMostLossChunks);
  if (options.given("lora")) plan.adapter_rank = options.integer("lora", 1, INT32_MAX);
  if (!options.given("freeze")) return;
  if (options.text("freeze").find_first_not_of("0123456789") == std::string::npos) {
    plan.frozen_blocks = options.integer("freeze", 0, INT32_MAX);
  } else {
    plan.frozen_layers = split(options.text("freeze"), '+');
  }
}

void read_pacing(const Options& options, TrainingPlan& plan) {
  if (options.given("warmup")) plan.warmup = options.integer("warmup", 0, INT32_MAX);
  if (plan.is_by_layer) plan.in_flight = kAllInFlight;
  if (options.given("in_flight")) plan.in_flight = options.parse("in_flight", parse_in_flight);
  if (plan.serving && plan.mesh.stages > 1) refuse(options, {"in_flight"}, "the stages serve requests as they come");
  if (!options.given("simulated_steps")) return;
  const bool is_all = lower_case(options.text("simulated_steps")) == "all";
  plan.simulated_steps = is_all ? UINT64_MAX : options.integer("simulated_steps", 1, INT32_MAX);
  if (plan.warmup == 0 && *plan.simulated_steps < plan.step_count())
    options.fail("simulated_steps", "a run is extrapolated from steady steps only, so it needs a warmup");
}

void read_serving(const Options& options, TrainingPlan& plan) {
  if (!options.given("requests")) {
    refuse(options, {"interval", "arrivals", "arrival_seed"}, "it needs the option requests");
    return;
  }
  refuse(options, {"steps", "samples", "order", "simulated_steps", "backward"},
         "it is for training, and requests are for inference");
  plan.serving = {static_cast<std::uint32_t>(options.integer("requests", 1, INT32_MAX)),
                  options.parse("interval", parse_seconds), choose(options, "arrivals", {"regular", "poisson"}) == 1,
                  static_cast<std::uint64_t>(options.integer("arrival_seed", 0, INT64_MAX))};
  plan.is_by_layer = plan.has_backward = false;
  if (!options.given("batch")) plan.batch = 1;
  if (!options.given("microbatch") || plan.microbatch > plan.batch) plan.microbatch = plan.batch;
}

}  // namespace

std::vector<OptionInfo> training_options(const TrainingDefaults& defaults, const std::vector<OptionInfo>& own) {
  std::vector<OptionInfo> options{
      {"batch", defaults.batch, "samples per step"},
      {"microbatch", defaults.microbatch, "samples per task; at most the batch"},
      {"steps", "1", "training steps"},
      {"samples", "", "size of the data set, in place of steps"},
      {"epochs", "1", "passes over those samples"},
      {"warmup", "", "uncounted steps before the clock starts, by default up to 3; 0 is a cold start"},
      {"simulated_steps", "", "a longer run is extrapolated from this many; a number, or all"},
      {"in_flight", "", "micro-batches alive at once: a number, or all; by default one for each accelerator"},
      precision_option(defaults.precision),
      {"optimizer", defaults.optimizer, "sgd, momentum, adam, or none for no update"},
      {"state", "fp32", "precision of the optimiser's state; fp32 adds a master copy of 16-bit weights"},
      {"gradients", defaults.gradients, "reduce (a private copy per worker) or accumulate (one copy)"},
      {"gradient_precision", "weights", "in which gradients are summed and reduced: that of the weights, or fp32"},
      {"recompute", "false", "activations to compute again: full, segments, or any of attention+mlp+activation+norm"},
      {"checkpoints", "lazy", "lazy (recompute stops at what is needed) or reentrant (whole blocks run again)"},
      {"backward", "true", "false for forward passes only"},
      {"loss", "cross_entropy", "cross_entropy, or sum"},
      {"loss_chunks", "1", "parts of the rows for which the output layer and the loss run in turn"},
      {"lora", "", "rank of the adapters that are trained in place of the weights"},
      {"freeze", "", "layers that are not trained: a number of blocks from the start, or names joined by +"},
      {"order", defaults.order, "of submission: by microbatch, or by layer"},
      {"requests", "", "inference in place of training: this many requests, each of one batch (then 1 by default)"},
      {"interval", "10ms", "mean time between requests"},
      {"arrivals", "poisson", "poisson or regular"},
      {"arrival_seed", "1", "of the Poisson arrivals"}};
  std::ranges::copy(parallel_options(), std::back_inserter(options));
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

TrainingPlan read_training_plan(const Options& options) {
  TrainingPlan plan{};
  plan.batch = options.integer("batch", 1, INT32_MAX);
  plan.microbatch = options.integer("microbatch", 1, INT32_MAX);
  if (options.given("microbatch") && plan.microbatch > plan.batch) {
    options.fail("microbatch", fmt::format("it is larger than the batch of {}", plan.batch));
  }
  plan.microbatch = std::min(plan.microbatch, plan.batch);
  if (options.given("samples") && options.given("steps")) options.fail("steps", "give steps or samples, not both");
  if (options.given("epochs") && !options.given("samples")) options.fail("epochs", "it needs the option samples");
  // Without a data set, each step's batch takes the place of the one before.
  plan.samples = options.given("samples") ? options.integer("samples", 1, INT32_MAX) : plan.batch;
  plan.epochs = options.integer(options.given("samples") ? "epochs" : "steps", 1, INT32_MAX);
  read_precisions(options, plan);
  plan.optimizer = options.parse(
      "optimizer", [](std::string_view name) { return require_named(kOptimizers, lower_case(name), "optimizer"); });
  plan.gradient_mode =
      choose(options, "gradients", {"reduce", "accumulate"}) == 1 ? AccessMode::accumulate : AccessMode::reduce;
  plan.is_by_layer = choose(options, "order", {"microbatch", "layer"}) == 1;
  plan.has_backward = options.parse("backward", parse_boolean);
  read_serving(options, plan);
  read_parallelism(options, plan);
  read_pacing(options, plan);
  read_backward(options, plan);
  if (element_count({plan.samples, plan.epochs}) > 0x1p62) options.fail("epochs", "that is too many samples in all");
  return plan;
}

OptionInfo image_option(const std::string& fallback) { return {"image", fallback, "input height x width x channels"}; }

Shape read_image_option(const Options& options, std::uint64_t channels) {
  Shape image = options.parse("image", parse_shape);
  if (image.size() > 3) options.fail("image", "write it as height x width x channels");
  if (image.size() == 1) image.push_back(image[0]);
  if (image.size() == 2) image.push_back(channels);
  return image;
}

}  // namespace dagcast
