#include "workloads/training_plan.hpp"

#include <algorithm>
#include <array>

#include "core/registry.hpp"
#include "core/units.hpp"

namespace dagcast {
namespace {

constexpr std::array kOptimizers{Optimizer{"sgd", "sgd_update", 0}, Optimizer{"momentum", "momentum_update", 1},
                                 Optimizer{"adam", "adam_update", 2}};

AccessMode parse_gradient_mode(std::string_view text) {
  if (text != "reduce" && text != "accumulate") throw InputError(unknown_name("mode", text, {"reduce", "accumulate"}));
  return text == "reduce" ? AccessMode::reduce : AccessMode::accumulate;
}

}  // namespace

std::vector<OptionInfo> training_options(const TrainingDefaults& defaults, const std::vector<OptionInfo>& own) {
  std::vector<OptionInfo> options{
      {"batch", std::to_string(defaults.batch), "samples per step"},
      {"microbatch", std::to_string(defaults.microbatch), "samples per task; at most the batch"},
      {"steps", "1", "training steps"},
      {"samples", "", "size of the data set, in place of steps"},
      {"epochs", "1", "passes over those samples"},
      {"precision", defaults.precision, "fp64, fp32, tf32, fp16 or bf16"},
      {"optimizer", defaults.optimizer, "sgd, momentum or adam"},
      {"gradients", "reduce", "reduce (a private copy per worker) or accumulate (one copy)"},
      {"recompute", "false", "keep few activations, and compute the rest again for the backward pass"},
      {"order", defaults.order, "of submission: by microbatch, or by layer"}};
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
  plan.samples = options.given("samples") ? options.integer("samples", 1, INT32_MAX)
                                          : plan.batch * options.integer("steps", 1, INT32_MAX);
  plan.epochs = options.integer("epochs", 1, INT32_MAX);
  plan.precision = options.parse("precision", parse_precision);
  plan.optimizer = options.parse(
      "optimizer", [](std::string_view name) { return require_named(kOptimizers, lower_case(name), "optimizer"); });
  plan.gradient_mode = options.parse("gradients", parse_gradient_mode);
  plan.recompute = options.parse("recompute", parse_boolean);
  plan.is_by_layer = options.parse("order", [](std::string_view text) {
    if (text != "microbatch" && text != "layer") throw InputError(unknown_name("order", text, {"microbatch", "layer"}));
    return text == "layer";
  });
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
