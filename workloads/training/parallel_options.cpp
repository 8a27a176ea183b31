#include "workloads/training/parallel_options.hpp"

#include "core/units.hpp"
#include "workloads/training/option_reading.hpp"

namespace dagcast {
namespace {

constexpr std::int64_t kMostChunks = 1024;
// Megatron-LM's, which keeps the output layer's rows aligned.
constexpr std::uint64_t kUsualVocabularyMultiple = 128;
// A tenth of a second to simulate.
constexpr double kMostTasksOfStepInFull = 3e4;

Offload parse_offload(std::string_view text) {
  return parse_switches<Offload>(text, {{"none", {}},
                                        {"optimizer", {&Offload::momentum, &Offload::variance, &Offload::master}},
                                        {"momentum", {&Offload::momentum}},
                                        {"variance", {&Offload::variance}},
                                        {"master", {&Offload::master}},
                                        {"weights", {&Offload::weights}},
                                        {"gradients", {&Offload::gradients}},
                                        {"activations", {&Offload::activations}},
                                        {"residuals", {&Offload::residuals}}});
}

void read_offload(const Options& options, TrainingPlan& plan) {
  Offload& offload = plan.offload = options.parse("offload", parse_offload);
  const bool has_whole_state = offload.momentum && offload.variance && offload.master;
  if (!plan.has_backward && offload != Offload{.weights = offload.weights})
    options.fail("offload", "without a backward pass, there are only weights to offload");
  const bool wants_host = options.text("update").empty() || choose(options, "update", {"gpu", "cpu"}) == 1;
  if (wants_host && options.given("update") && !has_whole_state)
    options.fail("update", "an update on the CPU needs offload=optimizer");
  offload.updates_on_host = wants_host && has_whole_state;
}

StageCut parse_stage_cut(std::string_view text) {
  const std::vector<std::string> rules{"work", "even", "weights"};
  if (const auto rule = std::ranges::find(rules, lower_case(text)); rule != rules.end())
    return {static_cast<StageCut::Rule>(rule - rules.begin())};
  if (text.find_first_of("0123456789") == std::string_view::npos)
    throw InputError(unknown_name("choice", text, {"work", "even", "weights", "7+8+8+7"}));
  StageCut cut{StageCut::Rule::given};
  for (const std::string& count : split(text, '+')) cut.blocks.push_back(parse_integer(trim(count), 0, INT32_MAX));
  return cut;
}

void read_pipeline(const Options& options, TrainingPlan& plan) {
  plan.is_gpipe = choose(options, "schedule", {"1f1b", "gpipe"}) == 1;
  plan.interleave = options.integer("interleave", 1, kMostChunks);
  plan.cut = options.parse("stage_blocks", parse_stage_cut);
  if (!options.given("stages")) refuse(options, {"schedule", "stage_blocks"}, "it needs the option stages");
  if (plan.interleave > 1 && !options.given("stages")) options.fail("interleave", "it needs the option stages");
  if (plan.mesh.stages == 1) plan.interleave = 1;
  if (plan.interleave > 1) refuse(options, {"in_flight"}, "an interleaved schedule has its own limit");
  if (const std::size_t chunks = std::size_t{plan.mesh.stages} * plan.interleave;
      plan.cut.rule == StageCut::Rule::given && plan.cut.blocks.size() != chunks)
    options.fail("stage_blocks",
                 fmt::format("it has {} numbers, and stages x interleave is {}", plan.cut.blocks.size(), chunks));
}

void read_tensor(const Options& options, TrainingPlan& plan) {
  plan.is_sequence_parallel = options.parse("sequence_parallel", parse_boolean);
  plan.overlaps_tensor = options.parse("tensor_overlap", parse_boolean);
  plan.gathers_again = options.parse("regather", parse_boolean);
  if (!options.given("sequence_parallel")) refuse(options, {"regather"}, "it needs the option sequence_parallel");
  if (plan.is_sequence_parallel && !options.given("tensor"))
    options.fail("sequence_parallel", "it needs the option tensor");
  if (!options.given("tensor")) refuse(options, {"tensor_overlap"}, "it needs the option tensor");
  plan.is_sequence_parallel &= plan.mesh.tensor > 1;
  plan.vocabulary_multiple = plan.mesh.tensor > 1 ? kUsualVocabularyMultiple : 1;
  if (!options.text("pad_vocabulary").empty()) plan.vocabulary_multiple = options.integer("pad_vocabulary", 1, 1 << 20);
}

void read_abridging(const Options& options, TrainingPlan& plan) {
  const RunContext& context = options.context();
  plan.may_fold_ranks = choose(options, "simulated_ranks", {"all", "fewest"}) == 1 &&
                        plan.mesh.ranks() <= context.ranks && plan.mesh.nests_with(context.rank_periods);
  plan.is_kept_in_order = context.runs_in_order;
  // A repeat sends nothing over the network, where its collectives would contend with a pipeline's messages.
  const bool contends = plan.mesh.stages > 1 && plan.mesh.replicas > 1 && plan.replicas_meet_in_each_microbatch();
  double most_tasks = contends ? INFINITY : kMostTasksOfStepInFull;
  if (options.given("simulated_microbatches"))
    most_tasks = choose(options, "simulated_microbatches", {"all", "fewest"}) == 1 ? 0 : INFINITY;
  // A repeat holds nothing in host RAM, where a pipeline keeps several micro-batches' activations at once.
  const bool fills_host = plan.mesh.stages > 1 && (plan.offload.activations || plan.offload.residuals);
  if (context.runs_in_order && plan.mesh.ranks() <= context.ranks && !fills_host) plan.most_tasks_in_full = most_tasks;
}

}  // namespace

std::vector<OptionInfo> parallel_options() {
  return {{"replicas", "",
           "data-parallel copies, which share out the batch, or all; unset, the scheduler has the whole machine"},
          {"sharding", "none",
           "what the replicas share out: zero1 (the optimiser's state), zero2 (gradients too), zero3 or fsdp (weights "
           "too)"},
          {"allreduce", "ring", "of their gradients: ring or tree"},
          {"bucket", "25MiB", "gradients that are reduced together, or all"},
          {"tensor", "", "ranks that share out each layer"},
          {"sequence_parallel", "false", "whether they also share out the tokens between the products"},
          {"regather", "true", "whether the backward pass gathers those tokens again, in place of keeping them"},
          {"tensor_overlap", "true", "whether their collectives run beside the gradients of the weights"},
          {"pad_vocabulary", "", "to a multiple of this on each rank; by default 128 with tensor, and 1 without"},
          {"stages", "", "pipeline stages of each replica"},
          {"schedule", "1f1b", "of the pipeline: 1f1b or gpipe"},
          {"interleave", "1", "runs of layers that each stage has"},
          {"stage_blocks", "work", "how they are cut: by work, even, by weights, or the blocks of each joined by +"},
          {"expert_parallel", "", "replicas that share out the experts"},
          {"offload", "none",
           "to host RAM: any of optimizer+weights+gradients+activations, or momentum, variance, master, residuals"},
          {"update", "", "where it runs: gpu or cpu; by default the cpu with offload=optimizer"},
          {"prefetch", "1", "blocks whose weights or activations are fetched ahead"},
          {"simulated_ranks", "fewest", "fewest, so that ranks that do the same are simulated once, or all"},
          {"simulated_microbatches", "",
           "fewest, so that the rest repeat those, or all; by default all unless a step is large"}};
}

void read_parallelism(const Options& options, TrainingPlan& plan) {
  plan.mesh = read_mesh(options);
  plan.sharding = static_cast<Sharding>(
      std::min<std::size_t>(3, choose(options, "sharding", {"none", "zero1", "zero2", "zero3", "fsdp"})));
  if (!plan.has_backward && plan.sharding != Sharding::none && (plan.sharding != Sharding::weights || plan.serving))
    options.fail("sharding", plan.serving ? "the replicas serve requests on their own"
                                          : "without a backward pass, only zero3 has something to shard");
  if (plan.serving && plan.mesh.expert_parallel > 1)
    options.fail("expert_parallel", "the replicas serve requests on their own");
  plan.all_reduces_by_tree = options.parse("allreduce", parse_is_tree);
  plan.bucket_bytes = lower_case(options.text("bucket")) == "all" ? kMaxBytes : options.parse("bucket", parse_bytes);
  plan.prefetch = options.integer("prefetch", 0, kMostChunks);
  read_tensor(options, plan);
  read_pipeline(options, plan);
  read_offload(options, plan);
  read_abridging(options, plan);
  const bool has_replicas =
      options.given("replicas") || plan.sharding != Sharding::none || plan.mesh.expert_parallel > 1;
  if (!has_replicas) refuse(options, {"allreduce", "bucket"}, "it needs the option replicas");
  if (!options.given("sharding") && !options.given("offload"))
    refuse(options, {"prefetch"}, "it needs the option sharding or offload");
  plan.has_ranks = has_replicas || options.given("stages") || options.given("tensor") || plan.offload != Offload{};
  if (!plan.has_ranks) return;
  plan.is_by_layer = false;
  refuse(options, {"order"}, "with replicas, tensor, stages or offload, the schedule gives the order");
  if (!options.given("gradients")) plan.gradient_mode = AccessMode::accumulate;
  if (plan.batch < plan.mesh.replicas && !plan.serving)
    options.fail("replicas",
                 fmt::format("the batch of {} is that of all replicas together, and each needs a sample", plan.batch));
}

}  // namespace dagcast
