#include <algorithm>
#include <array>
#include <filesystem>

#include "core/io/document.hpp"
#include "core/io/files.hpp"
#include "core/registry.hpp"
#include "core/units.hpp"
#include "importers/importer.hpp"
#include "workloads/training/transformer.hpp"

// A Hugging Face config.json, as a language model to train. Keys that may be left out have the defaults of
// transformers' own configuration classes.

namespace dagcast {
namespace {

constexpr std::uint64_t kLongestUsualSequence = 4096;

class Config {
 public:
  explicit Config(const Tree& tree) : tree_(tree), root_(tree) {}

  /// Nothing for a null, too.
  std::optional<Field> find(std::string_view key) const {
    const auto entry = std::ranges::find(tree_.children, key, &Tree::key);
    return entry == tree_.children.end() || entry->kind == Tree::Kind::null ? std::nullopt : root_.find(key);
  }
  std::uint64_t size(std::string_view key) const { return root_.require(key).integer(1, kMaxLayerWidth); }
  /// A null gives 0.
  std::uint64_t size(std::string_view key, std::uint64_t fallback) const {
    return !root_.find(key) ? fallback : (find(key) ? size(key) : 0);
  }
  std::uint64_t blocks(std::string_view key) const { return root_.require(key).integer(1, kMostBlocks); }
  bool flag(std::string_view key, bool fallback) const {
    return find(key) ? root_.require(key).parse(parse_boolean) : fallback;
  }
  bool is_positive(std::string_view key, bool fallback) const {
    return !root_.find(key) ? fallback : find(key) && root_.require(key).parse(parse_number) > 0;
  }

  Activation activation(std::string_view key, Activation fallback) const {
    struct Entry {
      std::string_view name;
      Activation activation;
    };
    using enum Activation;
    // PyTorch has one kernel for the tanh form, which only some of these names use.
    constexpr std::array kEntries{
        Entry{"relu", relu},          Entry{"gelu", gelu},           Entry{"gelu_pytorch_tanh", gelu},
        Entry{"gelu_new", gelu_tanh}, Entry{"gelu_fast", gelu_tanh}, Entry{"silu", silu},
        Entry{"swish", silu}};
    if (!find(key)) return fallback;
    return root_.require(key).parse(
        [&](std::string_view name) { return require_named(kEntries, name, "activation").activation; });
  }

  void refuse(std::string_view key) const {
    if (flag(key, false)) root_.require(key).fail("dagcast has no such model built in; trace it with dagcast.capture");
  }

 private:
  const Tree& tree_;
  Field root_;
};

Transformer llama_like(const Config& config, std::uint64_t kv_heads, std::uint64_t head_dim, bool is_tied = false) {
  return {.layers = config.blocks("num_hidden_layers"),
          .hidden = config.size("hidden_size"),
          .heads = config.size("num_attention_heads"),
          .kv_heads = config.size("num_key_value_heads", kv_heads),
          .head_dim = config.size("head_dim", head_dim),
          .ffn = config.size("intermediate_size"),
          .vocabulary = config.size("vocab_size"),
          .sequence = config.size("max_position_embeddings", kLongestUsualSequence),
          .activation = config.activation("hidden_act", Activation::silu),
          .is_tied = config.flag("tie_word_embeddings", is_tied),
          .drops_attention = config.is_positive("attention_dropout", false)};
}

void read_windows(const Config& config, Transformer& model, std::uint64_t window, const std::vector<bool>& usual) {
  model.window = config.size("sliding_window", window);
  const auto types = config.find("layer_types");
  if (!types) model.has_window = usual;
  for (const Field& type : types ? types->items() : std::vector<Field>())
    model.has_window.push_back(type.text() == "sliding_attention");
  if (model.window == 0) model.has_window.clear();
}

void read_attention_bias(const Config& config, Transformer& model) {
  model.has_qkv_bias = model.has_projection_bias = config.flag("attention_bias", false);
}

Transformer llama(const Config& config) {
  Transformer model = llama_like(config, 0, 0);
  read_attention_bias(config, model);
  model.has_mlp_bias = config.flag("mlp_bias", false);
  return model;
}

Transformer mistral(const Config& config) {
  Transformer model = llama_like(config, 8, 0);
  read_windows(config, model, 4096, {true});
  return model;
}

Transformer mixtral(const Config& config) {
  Transformer model = llama_like(config, 8, 0);
  read_windows(config, model, 0, {true});
  model.experts = config.size("num_local_experts", 8);
  model.experts_per_token = std::max<std::uint64_t>(1, config.size("num_experts_per_tok", 2));
  return model;
}

Transformer qwen(const Config& config, std::uint64_t head_dim) {
  Transformer model = llama_like(config, 32, head_dim);
  if (!config.flag("use_sliding_window", false)) return model;
  const auto first = config.find("max_window_layers");
  std::vector<bool> usual(std::min<std::uint64_t>(model.layers, first ? first->integer(0, INT32_MAX) : 28));
  usual.resize(model.layers, true);
  read_windows(config, model, 4096, usual);
  return model;
}

Transformer qwen2(const Config& config) {
  Transformer model = qwen(config, 0);
  model.has_qkv_bias = true;
  return model;
}

Transformer qwen3(const Config& config) {
  Transformer model = qwen(config, 128);
  read_attention_bias(config, model);
  model.has_query_norm = true;
  return model;
}

Transformer gemma2(const Config& config) {
  Transformer model = llama_like(config, 4, 256, true);
  read_attention_bias(config, model);
  read_windows(config, model, 4096, {true, false});
  model.activation = config.activation("hidden_activation", Activation::gelu);
  model.norms_also_follow = true;
  model.caps_logits = config.is_positive("final_logit_softcapping", true);
  model.caps_scores = config.is_positive("attn_logit_softcapping", true);
  model.is_causal = !config.flag("use_bidirectional_attention", false);
  return model;
}

// The families with learnt positions.
void read_common(const Config& config, Transformer& model, const char* positions_key, std::uint64_t positions) {
  config.refuse("add_cross_attention");
  model.vocabulary = config.size("vocab_size");
  model.sequence = model.positions = config.find(positions_key) ? config.size(positions_key) : positions;
  model.positions_grow = false;
  model.is_tied = config.flag("tie_word_embeddings", true);
}

void read_sizes(const Config& config, Transformer& model, const char* ffn_key) {
  model.layers = config.blocks("num_hidden_layers");
  model.hidden = config.size("hidden_size");
  model.heads = config.size("num_attention_heads");
  model.ffn = config.size(ffn_key);
}

Transformer gpt2(const Config& config) {
  Transformer model = gpt_family();
  read_common(config, model, "n_positions", 1024);
  model.layers = config.blocks("n_layer");
  model.hidden = config.size("n_embd");
  model.heads = config.size("n_head");
  model.ffn = config.size("n_inner", 0);
  model.activation = config.activation("activation_function", model.activation);
  model.drops_residuals = config.is_positive("resid_pdrop", true);
  model.drops_attention = config.is_positive("attn_pdrop", true);
  return model;
}

Transformer opt(const Config& config) {
  Transformer model = opt_family();
  read_common(config, model, "max_position_embeddings", 2048);
  read_sizes(config, model, "ffn_dim");
  const std::uint64_t width = config.size("word_embed_proj_dim", 0);
  model.embedding_width = width == model.hidden ? 0 : width;
  model.activation = config.activation("activation_function", model.activation);
  model.norms_come_first = config.flag("do_layer_norm_before", true);
  model.has_final_norm = model.norms_come_first && !config.flag("_remove_final_layer_norm", false);
  model.norms_have_weights = config.flag("layer_norm_elementwise_affine", true);
  model.has_qkv_bias = model.has_projection_bias = model.has_mlp_bias = config.flag("enable_bias", true);
  model.drops_residuals = config.is_positive("dropout", true);
  model.drops_attention = config.is_positive("attention_dropout", false);
  return model;
}

Transformer bert(const Config& config) {
  Transformer model = bert_family();
  read_common(config, model, "max_position_embeddings", 512);
  read_sizes(config, model, "intermediate_size");
  model.token_types = config.size("type_vocab_size", 2);
  model.activation = config.activation("hidden_act", model.activation);
  model.is_causal = config.flag("is_decoder", false);
  model.drops_residuals = config.is_positive("hidden_dropout_prob", true);
  model.drops_attention = config.is_positive("attention_probs_dropout_prob", true);
  return model;
}

struct Architecture {
  std::string_view name;  // its model_type
  Transformer (*read)(const Config&);
};
constexpr std::array kArchitectures{
    Architecture{"llama", llama}, Architecture{"mistral", mistral}, Architecture{"mixtral", mixtral},
    Architecture{"qwen2", qwen2}, Architecture{"qwen3", qwen3},     Architecture{"gemma2", gemma2},
    Architecture{"gpt2", gpt2},   Architecture{"opt", opt},         Architecture{"bert", bert}};

std::string config_path(const std::string& path) {
  return is_folder(path) ? (std::filesystem::path(path) / "config.json").string() : path;
}

std::vector<std::string> doubts_about(const Config& config, const std::string& model_class) {
  std::vector<std::string> doubts;
  if (!model_class.empty() && !model_class.ends_with("LM") && !model_class.ends_with("LMHeadModel"))
    doubts.push_back(fmt::format(
        "{} is trained with a language model's output layer and loss; for its own, trace it with dagcast.capture",
        quote(model_class)));
  if (config.find("quantization_config"))
    doubts.emplace_back("its quantization_config is ignored, so the weights have the workload's precision");
  if (config.find("auto_map"))
    doubts.emplace_back("it names code of its own in auto_map, which may differ from its model_type");
  return doubts;
}

Imported read(const std::string& path, const Options& options) {
  const Tree tree = parse_tree(read_file(config_path(path)), config_path(path));
  const Field root(tree);
  const Config config(tree);
  const std::vector<Field> classes =
      config.find("architectures") ? root.require("architectures").items() : std::vector<Field>();
  const std::string model_class = classes.empty() ? "" : classes.front().text();
  const std::string type = config.find("model_type") ? root.require("model_type").text() : "";
  const Architecture* architecture = find_named(kArchitectures, type);
  if (type.empty()) reject("{}: the key 'model_type' is missing, so its architecture is unknown", path);
  if (architecture == nullptr) {
    reject("{}: the architecture {}{} is none of those built in ({}); trace the model with dagcast.capture in Python",
           path, quote(type), model_class.empty() ? "" : " of " + quote(model_class), join(names_of(kArchitectures)));
  }
  Transformer model = architecture->read(config);
  model.sequence = std::min(model.sequence > 0 ? model.sequence : UINT64_MAX, kLongestUsualSequence);
  const TransformerRun run = read_transformer_run(model, options);
  Imported report{.graph = train_transformer(run, doubts_about(config, model_class))};
  report.found = {fmt::format("a {} model of {} blocks, with {} parameters to train", type, run.model.layers,
                              format_count(report.graph->parameter_count().value()))};
  report.assumed = {fmt::format(
      "training in {} with {}, on batches of {} sequences of {} tokens, in micro-batches of {}",
      options.text("precision"), run.plan.optimizer.name, run.plan.batch, run.model.sequence, run.plan.microbatch)};
  return report;
}

bool recognises(const std::string& path, std::string_view head) {
  if (is_folder(path)) return path_exists(config_path(path));
  const bool is_ours = has_text(head, "\"format\"") && !path.ends_with("config.json");
  return head.starts_with('{') && !is_ours && (has_text(head, "\"model_type\"") || has_text(head, "\"architectures\""));
}

}  // namespace

ImporterInfo hugging_face_importer() {
  return {"config", "a Hugging Face config.json", transformer_options({}), recognises, read};
}

}  // namespace dagcast
