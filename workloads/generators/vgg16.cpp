// Configuration D of Simonyan and Zisserman, "Very deep convolutional networks for large-scale image recognition".

#include <array>

#include "workloads/training/training_graph.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

struct Stage {
  int convolutions;
  std::uint64_t filters;
};

TaskGraph generate(const Options& options) {
  constexpr std::array kStages{Stage{2, 64}, Stage{2, 128}, Stage{3, 256}, Stage{3, 512}, Stage{3, 512}};
  LayerGraph network = LayerGraph::of_values(read_image_option(options, 3));
  LayerId x = LayerGraph::kInput;
  int number = 0;
  for (const Stage& stage : kStages) {
    ++number;
    for (int i = 1; i <= stage.convolutions; ++i) {
      x = network.convolution(fmt::format("conv{}_{}", number, i), x, stage.filters, Window::square(3, 1, 1), true);
      x = network.relu(fmt::format("relu{}_{}", number, i), x);
    }
    x = network.max_pool(fmt::format("pool{}", number), x, Window::square(2, 2, 0));
  }
  for (const int i : {6, 7}) {
    x = network.relu(fmt::format("relu{}", i), network.dense(fmt::format("fc{}", i), x, 4096, true));
    x = network.dropout(fmt::format("drop{}", i), x);
  }
  network.dense("fc8", x, options.integer("classes", 1, kMaxLayerWidth), true);
  return build_training_graph(network, read_training_plan(options));
}

}  // namespace

WorkloadInfo vgg16_workload() {
  return {"vgg16", "VGG-16 training", training_options({}, {image_option("224x224x3"), {"classes", "1000", "outputs"}}),
          generate};
}

}  // namespace dagcast
