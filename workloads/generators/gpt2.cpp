// Radford et al., "Language models are unsupervised multitask learners": the smallest model by default, with the
// output layer tied to the embedding, and without dropout.

#include <algorithm>

#include "workloads/training/training_graph.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

constexpr std::uint64_t kVocabulary = 50257;
constexpr std::uint64_t kPositions = 1024;

LayerId add_block(LayerGraph& network, const std::string& name, LayerId input, std::uint64_t hidden,
                  std::uint64_t heads) {
  LayerId x = network.dense(name + ".qkv", network.layer_norm(name + ".norm1", input), 3 * hidden, true);
  x = network.dense(name + ".projection", network.attention(name + ".attention", x, heads), hidden, true);
  const LayerId middle = network.add(name + ".add1", x, input);
  x = network.dense(name + ".expand", network.layer_norm(name + ".norm2", middle), 4 * hidden, true);
  x = network.dense(name + ".contract", network.gelu(name + ".gelu", x), hidden, true);
  return network.add(name + ".add2", x, middle);
}

TaskGraph generate(const Options& options) {
  const std::uint64_t sequence = options.integer("sequence", 1, kMaxLayerWidth);
  const std::uint64_t hidden = options.integer("hidden", 1, kMaxLayerWidth);
  const std::uint64_t heads = options.integer("heads", 1, kMaxLayerWidth);
  const auto blocks = options.integer("layers", 1, 10000);
  if (hidden % heads != 0) options.fail("heads", fmt::format("{} does not divide hidden={}", heads, hidden));

  LayerGraph network = LayerGraph::of_tokens(sequence);
  const LayerId embedding = network.embedding("embedding", LayerGraph::kInput, kVocabulary, hidden);
  LayerId x = network.position_embedding("position", embedding, std::max(kPositions, sequence));
  for (int block = 0; block < blocks; ++block) x = add_block(network, fmt::format("block{}", block), x, hidden, heads);
  network.tied_dense("head", network.layer_norm("norm", x), embedding);
  return build_training_graph(network, read_training_plan(options));
}

}  // namespace

WorkloadInfo gpt2_workload() {
  return {
      "gpt2", "GPT-2 training",
      training_options({.batch = 8, .microbatch = 2, .optimizer = "adam"}, {{"sequence", "1024", "tokens per sample"},
                                                                            {"layers", "12", "transformer blocks"},
                                                                            {"hidden", "768", "features per token"},
                                                                            {"heads", "12", "attention heads"}}),
      generate};
}

}  // namespace dagcast
