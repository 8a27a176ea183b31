#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "core/units.hpp"
#include "workloads/training/option_reading.hpp"
#include "workloads/training/transformer.hpp"

namespace dagcast {
namespace {

// Enough to fill a GPU, and few enough to fit it.
constexpr std::uint64_t kUsualMicrobatchTokens = 4096;
constexpr std::uint64_t kUsualMicrobatches = 8;
// With these, the bubble is a fifth of the step at most (Huang et al., GPipe, 2019).
constexpr std::uint64_t kUsualMicrobatchesPerStage = 4;

struct Size {
  const char* name;
  std::uint64_t Transformer::*member;
  const char* help;
  std::int64_t least = 1;
};
constexpr std::array kSizes{
    Size{"sequence", &Transformer::sequence, "tokens per sample"},
    Size{"layers", &Transformer::layers, "transformer blocks"},
    Size{"hidden", &Transformer::hidden, "features per token"},
    Size{"heads", &Transformer::heads, "attention heads"},
    Size{"kv_heads", &Transformer::kv_heads, "heads of the keys and values; by default as many"},
    Size{"head_dim", &Transformer::head_dim, "features of a head; by default hidden / heads"},
    Size{"ffn", &Transformer::ffn, "inner features of the MLP, or of one expert; by default 4 x hidden"},
    Size{"vocabulary", &Transformer::vocabulary, "different tokens"},
    Size{"experts", &Transformer::experts, "MLPs in each block, for a mixture of experts", 0},
    Size{"experts_per_token", &Transformer::experts_per_token, "how many of those each token goes through"}};

struct Switch {
  const char* name;
  bool Transformer::*member;
  const char* help;
};
constexpr std::array kSwitches{
    Switch{"gated", &Transformer::is_gated, "whether the MLP has a gate, as SwiGLU does"},
    Switch{"causal", &Transformer::is_causal, "whether a token sees only those before it"},
    Switch{"tied", &Transformer::is_tied, "whether the output layer has the embedding's weights"},
    Switch{"head", &Transformer::has_head, "whether there is an output layer"}};

TransformerRun::Eager parse_kernels(std::string_view text) {
  using Eager = TransformerRun::Eager;
  return parse_switches<Eager>(text,
                               {{"fused", {}},
                                {"eager", {&Eager::norm, &Eager::activation, &Eager::rope, &Eager::loss, &Eager::rest}},
                                {"eager_norm", {&Eager::norm}},
                                {"eager_activation", {&Eager::activation}},
                                {"eager_rope", {&Eager::rope}},
                                {"eager_loss", {&Eager::loss}}});
}

void change_model(const Options& options, Transformer& model) {
  for (const Size& size : kSizes) {
    if (options.given(size.name))
      model.*size.member =
          options.integer(size.name, size.least, size.member == &Transformer::layers ? kMostBlocks : kMaxLayerWidth);
  }
  for (const Switch& one : kSwitches) {
    if (options.given(one.name)) model.*one.member = options.parse(one.name, parse_boolean);
  }
  if (options.given("activation"))
    model.activation = static_cast<Activation>(choose(options, "activation", {"relu", "gelu", "gelu_tanh", "silu"}));
  if (options.given("norm")) model.has_rmsnorm = choose(options, "norm", {"layernorm", "rmsnorm"}) == 1;
  if (options.given("dropout")) model.drops_residuals = model.drops_attention = options.parse("dropout", parse_boolean);
}

void complete_model(const Options& options, Transformer& model) {
  if (model.head_dim == 0 && model.hidden % model.heads != 0)
    options.fail("heads", fmt::format("{} does not divide hidden={}", model.heads, model.hidden));
  if (model.head_dim == 0) model.head_dim = model.hidden / model.heads;
  if (model.kv_heads == 0) model.kv_heads = model.heads;
  if (model.ffn == 0) model.ffn = 4 * model.hidden;
  if (model.heads % model.kv_heads != 0)
    options.fail("kv_heads", fmt::format("{} does not divide heads={}", model.kv_heads, model.heads));
  if (model.experts == 0 && options.given("experts_per_token"))
    options.fail("experts_per_token", "it needs the option experts");
  if (model.experts > 0 && model.experts_per_token > model.experts)
    options.fail("experts_per_token",
                 fmt::format("{} is more than experts={}", model.experts_per_token, model.experts));
  if (model.positions > 0 && model.sequence > model.positions && !model.positions_grow)
    options.fail("sequence", fmt::format("the model has learnt only {} positions", model.positions));
  if (model.positions > 0) model.positions = std::max(model.positions, model.sequence);
  const double widest =
      std::max({element_count({model.heads, model.head_dim, 3}), element_count({model.ffn, model.experts_per_token, 2}),
                element_count({model.hidden, model.experts_per_token})});
  checked_bytes(widest * static_cast<double>(model.sequence));
}

void choose_batch(Options& options, std::uint64_t sequence) {
  if (options.text("microbatch").empty())
    options.set_fallback("microbatch", std::to_string(std::max<std::uint64_t>(1, kUsualMicrobatchTokens / sequence)));
  if (!options.text("batch").empty()) return;
  const Mesh mesh = read_mesh(options);
  const std::uint64_t to_fill_pipeline = mesh.stages > 1 ? kUsualMicrobatchesPerStage * mesh.stages : 1;
  const std::uint64_t microbatches =
      std::max(to_fill_pipeline, (kUsualMicrobatches + mesh.replicas - 1) / mesh.replicas) * mesh.replicas;
  options.set_fallback("batch", std::to_string(microbatches * options.integer("microbatch", 1, INT32_MAX)));
}

}  // namespace

Transformer gpt_family() {
  return {.positions = 1,
          .activation = Activation::gelu_tanh,
          .is_gated = false,
          .has_rmsnorm = false,
          .has_qkv_bias = true,
          .has_projection_bias = true,
          .has_mlp_bias = true,
          .packs_qkv = true,
          .is_tied = true};
}

Transformer opt_family() {
  Transformer model = gpt_family();
  model.activation = Activation::relu;
  model.packs_qkv = false;
  model.unused_positions = 2;
  return model;
}

Transformer bert_family() {
  Transformer model = gpt_family();
  model.activation = Activation::gelu;
  model.token_types = 2;
  model.packs_qkv = model.is_causal = model.norms_come_first = model.has_final_norm = false;
  model.has_embedding_norm = model.has_head_transform = true;
  return model;
}

std::vector<OptionInfo> transformer_options(const Transformer& model, const TrainingDefaults& defaults) {
  std::vector<OptionInfo> own;
  for (const Size& size : kSizes) {
    const bool is_shown =
        model.*size.member > 0 && (size.member != &Transformer::experts_per_token || model.experts > 0);
    own.push_back({size.name, is_shown ? std::to_string(model.*size.member) : "", size.help});
  }
  for (const Switch& one : kSwitches) own.push_back({one.name, "", one.help});
  own.insert(own.end(),
             {{"activation", "", "relu, gelu, gelu_tanh or silu"},
              {"norm", "", "layernorm or rmsnorm"},
              {"dropout", "", "true or false"},
              {"attention", "fused", "fused (the GPU's best kernel), flash2, triton, or unfused"},
              {"kernels", "fused",
               "fused, eager as in Hugging Face's code, or any of eager_norm+eager_activation+eager_rope+eager_loss"}});
  return training_options(defaults, own);
}

TransformerRun read_transformer_run(Transformer model, Options options) {
  change_model(options, model);
  complete_model(options, model);
  choose_batch(options, model.sequence);
  const TransformerRun::Eager eager = options.parse("kernels", parse_kernels);
  // PyTorch's fused attention cannot cap the scores.
  if (model.caps_scores && eager.rest) options.set_fallback("attention", "unfused");
  TransformerRun run{
      model, read_training_plan(options),
      static_cast<TransformerRun::Attention>(choose(options, "attention", {"fused", "flash2", "triton", "unfused"})),
      eager};
  if (run.plan.loss == Loss::fused) run.plan.loss = eager.loss ? Loss::eager : Loss::in_place;
  if (!run.plan.has_backward) run.model.drops_residuals = run.model.drops_attention = false;
  return run;
}

}  // namespace dagcast
