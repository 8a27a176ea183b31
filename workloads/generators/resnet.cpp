// He et al., "Deep residual learning for image recognition". As in torchvision, a bottleneck block has its stride on
// the 3x3 convolution.

#include <array>

#include "workloads/training/training_graph.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

LayerId convolve_and_normalise(LayerGraph& network, const std::string& name, LayerId x, std::uint64_t filters,
                               std::uint64_t size, std::uint64_t stride) {
  x = network.convolution(name, x, filters, Window::square(size, stride, size / 2), false);
  return network.batch_norm(name + ".bn", x);
}

LayerId add_block(LayerGraph& network, const std::string& name, LayerId input, std::uint64_t width,
                  std::uint64_t stride, bool bottleneck) {
  const std::uint64_t outputs = bottleneck ? 4 * width : width;
  LayerId x =
      convolve_and_normalise(network, name + ".conv1", input, width, bottleneck ? 1 : 3, bottleneck ? 1 : stride);
  x = network.relu(name + ".relu1", x);
  x = convolve_and_normalise(network, name + ".conv2", x, width, 3, bottleneck ? stride : 1);
  if (bottleneck) x = convolve_and_normalise(network, name + ".conv3", network.relu(name + ".relu2", x), outputs, 1, 1);
  const bool reshapes = stride != 1 || network.layers()[input].output.back() != outputs;
  const LayerId shortcut =
      reshapes ? convolve_and_normalise(network, name + ".shortcut", input, outputs, 1, stride) : input;
  return network.relu(name + ".relu", network.add(name + ".add", x, shortcut));
}

TaskGraph generate(const Options& options, std::array<int, 4> blocks, bool bottleneck) {
  LayerGraph network = LayerGraph::of_values(read_image_option(options, 3));
  LayerId x = network.relu("relu", convolve_and_normalise(network, "conv1", LayerGraph::kInput, 64, 7, 2));
  x = network.max_pool("maxpool", x, Window::square(3, 2, 1));
  for (int stage = 0; stage < 4; ++stage) {
    for (int block = 0; block < blocks[stage]; ++block) {
      const std::uint64_t stride = stage > 0 && block == 0 ? 2 : 1;
      x = add_block(network, fmt::format("layer{}.{}", stage + 1, block), x, 64 << stage, stride, bottleneck);
    }
  }
  network.dense("fc", network.global_average_pool("avgpool", x), options.integer("classes", 1, kMaxLayerWidth), true);
  return build_training_graph(network, read_training_plan(options));
}

std::vector<OptionInfo> resnet_options() {
  return training_options({}, {image_option("224x224x3"), {"classes", "1000", "outputs"}});
}

}  // namespace

WorkloadInfo resnet18_workload() {
  return {"resnet18", "ResNet-18 training", resnet_options(), [](const Options& options) {
            return generate(options, {2, 2, 2, 2}, false);
          }};
}

WorkloadInfo resnet50_workload() {
  return {"resnet50", "ResNet-50 training", resnet_options(), [](const Options& options) {
            return generate(options, {3, 4, 6, 3}, true);
          }};
}

}  // namespace dagcast
