#include "core/registry.hpp"
#include "workloads/training/transformer.hpp"
#include "workloads/workload.hpp"

// A transformer of any dimensions, and published ones: Llama 3 (Grattafiori et al., 2024) and Mixtral (Jiang et al.,
// 2024).

namespace dagcast {
namespace {

constexpr std::uint64_t kUsualSequence = 4096;

Transformer llama3(std::uint64_t layers, std::uint64_t hidden, std::uint64_t heads, std::uint64_t ffn) {
  return {.layers = layers,
          .hidden = hidden,
          .heads = heads,
          .kv_heads = 8,
          .ffn = ffn,
          .vocabulary = 128256,
          .sequence = kUsualSequence};
}

Transformer llama3_1b() {
  Transformer model = llama3(16, 2048, 32, 8192);
  model.is_tied = true;
  return model;
}
Transformer llama3_8b() { return llama3(32, 4096, 32, 14336); }
Transformer llama3_70b() { return llama3(80, 8192, 64, 28672); }
Transformer mixtral() {
  Transformer model = llama3_8b();
  model.vocabulary = 32000;
  model.experts = 8;
  return model;
}

template <auto Model>
WorkloadInfo published(const char* name, const char* summary) {
  return {name, summary, transformer_options(Model()),
          [](const Options& options) { return train_transformer(read_transformer_run(Model(), options)); }};
}

Transformer sized(Transformer model) {
  model.layers = model.heads = 16;
  model.hidden = model.sequence = 2048;
  model.vocabulary = 32000;
  return model;
}

TaskGraph generate(const Options& options) {
  struct Family {
    std::string_view name;
    Transformer model;
  };
  const std::vector<Family> families{
      {"llama", {}}, {"gpt", gpt_family()}, {"opt", opt_family()}, {"bert", bert_family()}};
  const Transformer model = options.parse(
      "family", [&](std::string_view name) { return require_named(families, lower_case(name), "family").model; });
  return train_transformer(read_transformer_run(sized(model), options));
}

}  // namespace

WorkloadInfo transformer_workload() {
  std::vector<OptionInfo> options = transformer_options(sized({}));
  options.push_back({"family", "llama", "whose norms, positions, biases and MLP: llama, gpt, opt or bert"});
  return {"transformer", "training of a transformer of any dimensions", options, generate};
}

WorkloadInfo llama3_1b_workload() { return published<llama3_1b>("llama3-1b", "Llama 3.2 1B training"); }
WorkloadInfo llama3_8b_workload() { return published<llama3_8b>("llama3-8b", "Llama 3 8B training"); }
WorkloadInfo llama3_70b_workload() { return published<llama3_70b>("llama3-70b", "Llama 3 70B training"); }
WorkloadInfo mixtral_workload() { return published<mixtral>("mixtral-8x7b", "Mixtral 8x7B training"); }

}  // namespace dagcast
