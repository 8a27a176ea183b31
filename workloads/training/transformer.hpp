#pragma once

#include "workloads/training/training_graph.hpp"

namespace dagcast {

inline constexpr std::int64_t kMostBlocks = 10000;

enum class Activation : std::uint8_t { relu, gelu, gelu_tanh, silu };

/// The architecture of a transformer. The defaults are Llama's.
struct Transformer {
  std::uint64_t layers = 0;
  std::uint64_t hidden = 0;
  std::uint64_t heads = 0;
  std::uint64_t kv_heads = 0;  // 0 for as many as `heads`
  std::uint64_t head_dim = 0;  // 0 for hidden / heads
  std::uint64_t ffn = 0;       // 0 for 4 x hidden
  std::uint64_t vocabulary = 0;
  std::uint64_t sequence = 0;  // by default
  std::uint64_t experts = 0;   // 0 for a plain MLP
  std::uint64_t experts_per_token = 2;
  std::uint64_t positions = 0;         // that have a learnt embedding; 0 for rotary ones
  std::uint64_t unused_positions = 0;  // rows of that table which no token has
  bool positions_grow = true;          // with a longer sequence
  std::uint64_t token_types = 0;
  std::uint64_t embedding_width = 0;  // 0 for hidden
  std::uint64_t window = 0;           // the keys that a query sees in a layer with a sliding window
  std::vector<bool> has_window = {};  // by layer, repeating
  Activation activation = Activation::silu;
  bool is_gated = true;
  bool has_rmsnorm = true;
  bool norms_have_weights = true;
  bool norms_come_first = true;  // or else after each residual sum
  bool norms_also_follow = false;
  bool has_embedding_norm = false;
  bool has_final_norm = true;
  bool has_query_norm = false;  // and one for the keys
  bool has_qkv_bias = false;
  bool has_projection_bias = false;
  bool has_mlp_bias = false;
  bool packs_qkv = false;  // even in plain operators
  bool is_causal = true;
  bool is_tied = false;
  bool has_head = true;
  bool has_head_transform = false;  // BERT's dense layer and norm before the output layer, which then has a bias
  bool caps_logits = false;
  bool caps_scores = false;
  bool drops_residuals = false;
  bool drops_attention = false;
};

Transformer gpt_family();
Transformer bert_family();
Transformer opt_family();

/// How the new models are trained unless the options say otherwise.
inline const TrainingDefaults kTransformerTraining{
    .batch = "", .microbatch = "", .optimizer = "adam", .precision = "bf16", .gradients = "accumulate"};

/// The training options, and those that change the model. They show the dimensions that `model` has.
std::vector<OptionInfo> transformer_options(const Transformer& model,
                                            const TrainingDefaults& defaults = kTransformerTraining);

/// The model as the options change it, and the plan to train it by.
struct TransformerRun {
  enum class Attention : std::uint8_t { fused, flash2, triton, unfused };
  /// What is spelt out in PyTorch's plain operators.
  struct Eager {
    bool norm = false;
    bool activation = false;
    bool rope = false;
    bool loss = false;
    bool rest = false;  // the projections are apart, and unfused attention scales and masks on its own
  };

  Transformer model;
  TrainingPlan plan;
  Attention attention = Attention::fused;
  Eager eager = {};
};
TransformerRun read_transformer_run(Transformer model, Options options);

TaskGraph train_transformer(const TransformerRun& run, const std::vector<std::string>& warnings = {});

}  // namespace dagcast
