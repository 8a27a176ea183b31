// A multi-layer perceptron with ReLU, sized by default for MNIST-like images.

#include "workloads/training/training_graph.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

TaskGraph generate(const Options& options) {
  if (options.parse("image", parse_shape).size() == 1) {
    options.fail("image", "one number could be a side or a count of features: write 28x28x1, or 784x1x1");
  }
  LayerGraph network = LayerGraph::of_values(read_image_option(options, 1));
  const auto hidden = options.integer("hidden", 1, kMaxLayerWidth);
  const auto layers = options.integer("layers", 0, 10000);
  LayerId x = LayerGraph::kInput;
  for (int i = 1; i <= layers; ++i) {
    x = network.relu(fmt::format("relu{}", i), network.dense(fmt::format("fc{}", i), x, hidden, true));
  }
  network.dense("classifier", x, options.integer("classes", 1, kMaxLayerWidth), true);
  return build_training_graph(network, read_training_plan(options));
}

}  // namespace

WorkloadInfo mlp_workload() {
  return {"mlp", "multi-layer perceptron training",
          training_options({.batch = "256", .microbatch = "64"}, {image_option("28x28x1"),
                                                                  {"layers", "2", "hidden layers"},
                                                                  {"hidden", "512", "width of each"},
                                                                  {"classes", "10", "outputs"}}),
          generate};
}

}  // namespace dagcast
