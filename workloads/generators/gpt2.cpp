// Radford et al., "Language models are unsupervised multitask learners": the smallest model by default, with the
// output layer tied to the embedding, and without dropout.

#include "core/text.hpp"
#include "workloads/training/transformer.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

Transformer smallest_gpt2() {
  Transformer model = gpt_family();
  model.layers = model.heads = 12;
  model.hidden = 768;
  model.vocabulary = 50257;
  model.sequence = model.positions = 1024;
  return model;
}

TaskGraph generate(const Options& options) {
  TransformerRun run = read_transformer_run(smallest_gpt2(), options);
  // Here "true" means segments, as it does for the networks that have no blocks.
  if (run.plan.recompute.by_block && lower_case(options.text("recompute")).find("full") == std::string::npos)
    run.plan.recompute = {.by_segment = true};
  if (run.plan.loss == Loss::in_place) run.plan.loss = Loss::fused;
  return train_transformer(run);
}

}  // namespace

WorkloadInfo gpt2_workload() {
  return {"gpt2", "GPT-2 training",
          transformer_options(smallest_gpt2(), {.batch = "8", .microbatch = "2", .optimizer = "adam"}), generate};
}

}  // namespace dagcast
