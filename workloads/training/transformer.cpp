#include "workloads/training/transformer.hpp"

namespace dagcast {
namespace {

using Attention = TransformerRun::Attention;

class TransformerBuilder {
 public:
  explicit TransformerBuilder(const TransformerRun& run)
      : run_(run), model_(run.model), tokens_(model_.sequence), network_(LayerGraph::of_tokens(tokens_)) {}

  LayerGraph build() && {
    const std::uint64_t width = model_.embedding_width > 0 ? model_.embedding_width : model_.hidden;
    const LayerId embedding = network_.embedding("embedding", LayerGraph::kInput, model_.vocabulary, width);
    LayerId x = width == model_.hidden ? embedding : network_.dense("project_in", embedding, model_.hidden, false);
    if (model_.positions > 0)
      x = network_.position_embedding("position", x, model_.positions + model_.unused_positions + model_.token_types);
    if (model_.has_embedding_norm) x = norm("embedding_norm", x);
    if (model_.drops_residuals) x = dropout("embedding_dropout", x);
    for (std::uint32_t block = 0; block < model_.layers; ++block) {
      network_.enter_block(block);
      x = add_block(block, x);
    }
    network_.enter_block(kNoId);
    if (model_.has_final_norm) x = norm("norm", x);
    if (width != model_.hidden) x = network_.dense("project_out", x, width, false);
    if (model_.has_head) add_head(x, embedding);
    return std::move(network_);
  }

 private:
  std::uint64_t elements_of(LayerId id) const { return network_.layers()[id].notes.output_elements; }

  LayerId in_region(Region region, LayerId id) {
    if (network_.layer(id).notes.block != kNoId) network_.layer(id).notes.region = region;
    return id;
  }

  static Layer of_family(const std::string& name, const std::string& family, std::vector<LayerId> inputs, Shape output,
                         Shape dimensions) {
    return {
        name, std::move(inputs), std::move(output), std::move(dimensions), family + "_forward", family + "_backward"};
  }

  Layer per_element(const std::string& name, const std::string& family, LayerId input) const {
    return of_family(name, family, {input}, network_.layers()[input].output, {elements_of(input)});
  }

  /// Over each run of `features` among the first `elements` of a sample.
  LayerId norm(const std::string& name, LayerId input, std::uint64_t features, std::uint64_t elements) {
    const bool is_spelt_out = run_.eager.norm && model_.has_rmsnorm;
    Layer layer =
        per_element(name, is_spelt_out ? "eager_rmsnorm" : (model_.has_rmsnorm ? "rmsnorm" : "layernorm"), input);
    layer.dimensions = {elements / features, features};
    // The spelt-out norm keeps its input in fp32, and the normalised values.
    const bool is_narrow = element_bytes(run_.plan.precision) < element_bytes(Precision::fp32);
    layer.backward_reads_input = !is_spelt_out || !is_narrow;
    layer.stash_elements = is_spelt_out ? elements * (is_narrow ? 3 : 1) : 0;
    const double weights = model_.norms_have_weights ? static_cast<double>(features) * (model_.has_rmsnorm ? 1 : 2) : 0;
    return in_region(Region::norm, network_.append(layer, weights));
  }
  LayerId norm(const std::string& name, LayerId input) { return norm(name, input, model_.hidden, elements_of(input)); }

  // A division, a tanh whose result is kept, and a product.
  Layer soft_cap(const std::string& name, LayerId input) const {
    Layer layer = per_element(name, "elementwise", input);
    layer.dimensions = {3 * elements_of(input)};
    layer.stash_elements = elements_of(input);
    return layer;
  }

  LayerId dropout(const std::string& name, LayerId input) {
    Layer layer = per_element(name, "dropout", input);
    layer.stash_elements = elements_of(input);
    layer.stash_element_bytes = 1;
    return network_.append(layer, 0);
  }

  LayerId activate(const std::string& name, LayerId input) {
    if (model_.activation == Activation::relu) return network_.relu(name + ".relu", input);
    const bool is_spelt_out = run_.eager.activation && model_.activation == Activation::gelu_tanh;
    Layer layer = per_element(name + ".gelu", is_spelt_out ? "eager_gelu" : "gelu", input);
    layer.backward_reads_input = true;
    layer.stash_elements = is_spelt_out ? 3 * elements_of(input) : 0;
    return network_.append(layer, 0);
  }

  LayerId add_block(std::uint32_t block, LayerId input) {
    const std::string name = fmt::format("block{}", block);
    const auto add_branch = [&](const char* number, LayerId x, const auto& branch) {
      LayerId y = branch(model_.norms_come_first ? norm(name + ".norm" + number, x) : x);
      if (model_.norms_also_follow) y = norm(name + ".post_norm" + number, y);
      if (model_.drops_residuals) y = dropout(name + ".dropout" + number, y);
      y = network_.add(name + ".add" + number, y, x);
      return model_.norms_come_first ? y : norm(name + ".norm" + number, y);
    };
    const bool has_window = !model_.has_window.empty() && model_.has_window[block % model_.has_window.size()];
    const LayerId middle = add_branch("1", input, [&](LayerId x) {
      const std::vector<LayerId> sources = project_heads(name, x);
      const LayerId mixed = run_.attention == Attention::unfused
                                ? attend_unfused(name, sources)
                                : attend(name, sources, has_window ? model_.window : 0);
      return network_.dense(name + ".projection", mixed, model_.hidden, model_.has_projection_bias);
    });
    return add_branch("2", middle,
                      [&](LayerId x) { return model_.experts > 0 ? add_experts(name, x) : add_mlp(name, x); });
  }

  // Adapters are counted for each matrix of the model as it is published.
  bool packs(bool as_published) const { return as_published || (!run_.eager.rest && run_.plan.adapter_rank == 0); }

  LayerId rotate(const std::string& name, LayerId input, std::uint64_t heads) {
    if (model_.positions > 0) return input;
    Layer layer = per_element(name, run_.eager.rope ? "eager_rope" : "rope", input);
    layer.dimensions = {tokens_ * heads * model_.head_dim};
    return network_.append(layer, 0);
  }

  /// The queries, keys and values: side by side in one layer, or in three.
  std::vector<LayerId> project_heads(const std::string& name, LayerId x) {
    const std::uint64_t features = model_.head_dim;
    const auto project = [&](const std::string& suffix, std::uint64_t heads) {
      return network_.dense(name + suffix, x, heads * features, model_.has_qkv_bias);
    };
    if (packs(model_.packs_qkv) && !model_.has_query_norm)
      return {
          rotate(name + ".rope", project(".qkv", model_.heads + 2 * model_.kv_heads), model_.heads + model_.kv_heads)};
    const auto prepare = [&](const std::string& suffix, std::uint64_t heads) {
      const LayerId own = project(suffix, heads);
      return rotate(name + suffix + "_rope",
                    model_.has_query_norm ? norm(name + suffix + "_norm", own, features, elements_of(own)) : own,
                    heads);
    };
    return {prepare(".query", model_.heads), prepare(".key", model_.kv_heads), project(".value", model_.kv_heads)};
  }

  LayerId attend(const std::string& name, const std::vector<LayerId>& sources, std::uint64_t window) {
    Shape shape =
        attention_shape({1, model_.heads, tokens_, model_.head_dim}, tokens_, model_.kv_heads, model_.is_causal);
    if (model_.is_causal && window > 0 && window < tokens_) shape.push_back(window);
    Layer layer = of_family(name + ".attention",
                            std::array{"attention", "flash2", "triton"}.at(static_cast<std::size_t>(run_.attention)),
                            sources, {tokens_, model_.heads * model_.head_dim}, shape);
    layer.backward_reads_input = layer.backward_reads_output = true;
    return network_.append(layer, 0);
  }

  // The scores are computed for every pair, whatever the mask, and keys and values are repeated for each head.
  LayerId attend_unfused(const std::string& name, const std::vector<LayerId>& sources) {
    const Shape by_head{tokens_, model_.heads * model_.head_dim};
    const Shape scores{model_.heads * tokens_, tokens_};
    const auto permute = [&](const char* suffix, LayerId input, bool is_slice) {
      Layer layer = of_family(name + suffix, "permute", {input}, by_head, {by_head[0] * by_head[1]});
      layer.is_slice = is_slice;
      return network_.append(layer, 0);
    };
    const auto multiply = [&](const char* suffix, LayerId left, LayerId right, const Shape& output,
                              std::uint64_t columns, std::uint64_t depth) {
      Layer layer = of_family(name + suffix, "matmul", {left, right}, output, {model_.heads, tokens_, columns, depth});
      layer.backward_reads_input = true;
      return network_.append(layer, 0);
    };
    const auto on_scores = [&](const Layer& layer) { return in_region(Region::attention, network_.append(layer, 0)); };

    const bool is_packed = sources.size() == 1;
    const LayerId queries = permute(".query_heads", sources.front(), is_packed);
    const LayerId keys = permute(".key_heads", sources[is_packed ? 0 : 1], is_packed);
    const LayerId values = permute(".value_heads", sources.back(), is_packed);
    LayerId x = in_region(Region::attention, multiply(".scores", queries, keys, scores, tokens_, model_.head_dim));
    // A fused softmax scales and masks on its way.
    if (run_.eager.rest) {
      Layer scale = per_element(name + ".scale", "elementwise", x);
      scale.backward_kernel = scale.forward_kernel;
      Layer padding = per_element(name + ".padding_mask", "mask", on_scores(scale));
      padding.backward_kernel.clear();
      x = on_scores(padding);
      if (model_.is_causal) x = on_scores(per_element(name + ".causal_mask", "mask", x));
      if (model_.caps_scores) x = on_scores(soft_cap(name + ".cap", x));
    }
    Layer softmax = of_family(name + ".softmax", "softmax", {x}, scores, scores);
    softmax.backward_reads_output = true;
    // Hugging Face's Llama and its kin take the softmax in fp32, and keep that result too.
    if (run_.eager.rest && model_.has_rmsnorm && element_bytes(run_.plan.precision) < element_bytes(Precision::fp32)) {
      softmax.stash_elements = elements_of(x);
      softmax.stash_element_bytes = element_bytes(Precision::fp32);
    }
    x = on_scores(softmax);
    if (model_.drops_attention) x = in_region(Region::attention, dropout(name + ".attention_dropout", x));
    return permute(".merged_heads", multiply(".mix", x, values, by_head, model_.head_dim, tokens_), false);
  }

  /// `project` makes a layer with so many outputs from an input.
  template <class Project>
  LayerId add_hidden_layer(const std::string& name, LayerId x, bool is_packed, Project project) {
    const auto expand = [&](const char* suffix, std::uint64_t outputs) {
      return in_region(Region::mlp, project(name + suffix, x, outputs));
    };
    if (!model_.is_gated) return in_region(Region::activation, activate(name, expand(".expand", model_.ffn)));
    const std::vector<LayerId> halves = is_packed
                                            ? std::vector{expand(".expand", 2 * model_.ffn)}
                                            : std::vector{expand(".gate", model_.ffn), expand(".expand", model_.ffn)};
    const std::uint64_t rows = network_.layers()[x].output[0];
    Layer layer = of_family(name + ".glu", run_.eager.activation ? "eager_swiglu" : "swiglu", halves,
                            {rows, model_.ffn}, {rows * model_.ffn});
    layer.backward_reads_input = true;
    layer.stash_elements = run_.eager.activation ? rows * model_.ffn : 0;
    return in_region(Region::activation, network_.append(layer, 0));
  }

  LayerId add_mlp(const std::string& name, LayerId x) {
    const auto dense = [&](const std::string& own, LayerId input, std::uint64_t outputs) {
      return network_.dense(own, input, outputs, model_.has_mlp_bias);
    };
    return dense(name + ".contract", add_hidden_layer(name, x, packs(false), dense), model_.hidden);
  }

  // The router is taken to spread the tokens evenly, and one grouped product serves all the experts.
  LayerId add_experts(const std::string& name, LayerId x) {
    const std::uint64_t rows = tokens_ * model_.experts_per_token;
    const auto grouped = [&](const std::string& own, LayerId input, std::uint64_t outputs) {
      const std::uint64_t inputs = network_.layers()[input].output[1];
      Layer layer = of_family(own, "experts", {input}, {rows, outputs}, {rows, outputs, inputs, model_.experts});
      layer.weights_kernel = "experts_weights";
      return network_.append(layer, element_count({model_.experts, outputs, inputs + (model_.has_mlp_bias ? 1 : 0)}));
    };
    const Shape choices{tokens_, model_.experts};
    Layer softmax = of_family(name + ".choice", "softmax", {network_.dense(name + ".router", x, model_.experts, false)},
                              choices, choices);
    softmax.backward_reads_output = true;
    const LayerId choice = network_.append(softmax, 0);
    const LayerId sorted =
        network_.append(of_family(name + ".dispatch", "concat", {x}, {rows, model_.hidden}, {rows * model_.hidden}), 0);
    const LayerId results = grouped(name + ".contract", add_hidden_layer(name, sorted, true, grouped), model_.hidden);
    Layer combine = of_family(name + ".combine", "elementwise", {results, choice}, {tokens_, model_.hidden},
                              {rows * model_.hidden});
    combine.backward_reads_input = true;
    return network_.append(combine, 0);
  }

  void add_head(LayerId x, LayerId embedding) {
    if (model_.has_head_transform)
      x = norm("transform.norm", activate("transform", network_.dense("transform.dense", x, model_.hidden, true)));
    x = model_.is_tied ? network_.tied_dense("head", x, embedding)
                       : network_.dense("head", x, model_.vocabulary, false);
    if (model_.has_head_transform) network_.parameter(network_.layers()[x].parameter).elements += model_.vocabulary;
    if (model_.caps_logits && run_.eager.rest) network_.append(soft_cap("head.cap", x), 0);
  }

  const TransformerRun& run_;
  const Transformer& model_;
  std::uint64_t tokens_;
  LayerGraph network_;
};

// For dagcast_measure.py, which builds the common kinds.
std::string model_json(const TransformerRun& run) {
  const Transformer& m = run.model;
  const bool has_window = !m.has_window.empty() && m.window < m.sequence;
  if (m.experts > 0 || has_window || m.norms_also_follow || m.has_query_norm || m.embedding_width > 0 ||
      !m.norms_have_weights || !m.has_head || run.attention == Attention::flash2 ||
      run.attention == Attention::triton ||
      (!run.eager.rest && (run.eager.norm || run.eager.activation || run.eager.rope || run.eager.loss)))
    return "";
  return fmt::format(
      R"({{"blocks": {}, "hidden": {}, "heads": {}, "kv_heads": {}, "head_dim": {}, "ffn": {}, "vocabulary": {}, )"
      R"("sequence": {}, "positions": {}, "activation": {}, "gated": {}, "rmsnorm": {}, "norms_first": {}, )"
      R"("qkv_bias": {}, "projection_bias": {}, "mlp_bias": {}, "packs_qkv": {}, "causal": {}, "tied": {}, )"
      R"("head_transform": {}, "drops_residuals": {}, "drops_attention": {}, "unfused": {}, "eager": {}}})",
      m.layers, m.hidden, m.heads, m.kv_heads, m.head_dim, m.ffn, m.vocabulary, m.sequence, m.positions,
      static_cast<int>(m.activation), m.is_gated, m.has_rmsnorm, m.norms_come_first, m.has_qkv_bias,
      m.has_projection_bias, m.has_mlp_bias, m.packs_qkv, m.is_causal, m.is_tied, m.has_head_transform,
      m.drops_residuals, m.drops_attention, run.attention == Attention::unfused, run.eager.rest);
}

}  // namespace

TaskGraph train_transformer(const TransformerRun& run, const std::vector<std::string>& warnings) {
  require_whole_heads(run.model.heads, run.model.kv_heads, run.plan.mesh);
  NetworkExtras extras{warnings, model_json(run)};
  if (run.plan.recompute.regions.contains(Region::attention) && run.attention != Attention::unfused)
    extras.warnings.emplace_back("fused attention keeps no scores, so there are none to compute again");
  return build_training_graph(TransformerBuilder(run).build(), run.plan, extras);
}

}  // namespace dagcast
