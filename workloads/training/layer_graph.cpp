#include "workloads/training/layer_graph.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace dagcast {
namespace {

constexpr std::string_view kImage = "an image (height x width x channels)";
constexpr std::string_view kSequence = "a sequence (tokens x features)";

std::uint64_t checked_elements(const Shape& shape) {
  return tensor_bytes(element_count(shape), Precision::fp32) / element_bytes(Precision::fp32);
}

// How many values each channel, the last dimension, has.
std::uint64_t positions_of(const Shape& shape) { return checked_elements(shape) / shape.back(); }

Shape slide(const Shape& image, const Window& window, std::uint64_t channels) {
  Shape output;
  for (const std::size_t axis : {0, 1}) {
    const std::uint64_t padded = image[axis] + 2 * window.padding[axis];
    if (padded < window.size[axis]) {
      reject("a window of {} does not fit an input of {}", format_shape(window.size), format_shape(image));
    }
    output.push_back((padded - window.size[axis]) / window.stride[axis] + 1);
  }
  output.push_back(channels);
  return output;
}

std::string window_json(const Window& window) {
  return fmt::format("[{}, {}], [{}, {}], [{}, {}]", window.size[0], window.size[1], window.stride[0], window.stride[1],
                     window.padding[0], window.padding[1]);
}

}  // namespace

LayerGraph LayerGraph::of_values(const Shape& sample) {
  if (sample.size() > 3) reject("one sample has 1 to 3 dimensions, without the batch, not {}", format_shape(sample));
  if (sample.size() == 3 && (sample[0] == 1 || sample[0] == 3) && sample[1] > 4 && sample[2] > 4) {
    reject("{} looks as if its channels came first; they come last, as in {}", format_shape(sample),
           format_shape({sample[1], sample[2], sample[0]}));
  }
  LayerGraph graph;
  graph.finish({.name = "input", .output = sample});
  return graph;
}

LayerGraph LayerGraph::of_tokens(std::uint64_t sequence) {
  LayerGraph graph = of_values({sequence});
  graph.takes_tokens_ = true;
  return graph;
}

LayerGraph LayerGraph::without_layers() const {
  LayerGraph graph;
  graph.layers_ = {layers_.front()};
  graph.parameters_ = parameters_;
  graph.takes_tokens_ = takes_tokens_;
  return graph;
}

Layer LayerGraph::start(const std::string& name, LayerId input, const std::string& family) const {
  if ((family == "embedding") != (takes_tokens_ && input == kInput)) {
    reject("an embedding, and only an embedding, reads the network's 'tokens'");
  }
  return {.name = name,
          .inputs = {input},
          .output = layers_.at(input).output,
          .forward_kernel = family + "_forward",
          .backward_kernel = family + "_backward",
          .function = fmt::format(R"(["{}"])", family)};
}

LayerId LayerGraph::finish(Layer layer, double parameter_elements) {
  if (parameter_elements > 0) {
    tensor_bytes(parameter_elements, Precision::fp32);
    layer.parameter = static_cast<ParameterId>(parameters_.size());
    parameters_.push_back({layer.name, static_cast<std::uint64_t>(parameter_elements)});
  }
  if (block_ != kNoId) layer.notes.block = block_;
  layer.notes.output_elements = checked_elements(layer.output);
  layers_.push_back(std::move(layer));
  return static_cast<LayerId>(layers_.size() - 1);
}

const Shape& LayerGraph::shape_of(LayerId layer, std::size_t rank, std::string_view form) const {
  const Shape& shape = layers_.at(layer).output;
  if (shape.size() != rank) {
    reject("this layer needs {}, but {} gives {}", form, quote(layers_[layer].name), format_shape(shape));
  }
  return shape;
}

LayerId LayerGraph::convolution(const std::string& name, LayerId input, std::uint64_t filters, const Window& window,
                                bool bias, std::uint64_t groups) {
  Layer layer = start(name, input, "conv");
  const Shape& image = shape_of(input, 3, kImage);
  if (image[2] % groups != 0 || filters % groups != 0) {
    reject("{} groups do not divide {} channels and {} filters", groups, image[2], filters);
  }
  layer.output = slide(image, window, filters);
  layer.dimensions = {
      1,     image[2], image[0], image[1], filters, window.size[0], window.size[1], layer.output[0], layer.output[1],
      groups};
  layer.function = fmt::format(R"(["conv", {}, {}, {}, {}])", filters, window_json(window), groups, bias);
  layer.weights_kernel = "conv_weights";
  layer.channel_dimension = groups == 1 ? 4 : 0;
  layer.mixes_channels = true;
  const double per_filter = element_count({image[2] / groups, window.size[0], window.size[1]}) + (bias ? 1 : 0);
  return finish(layer, per_filter * static_cast<double>(filters));
}

LayerId LayerGraph::dense(const std::string& name, LayerId input, std::uint64_t outputs, bool bias) {
  Layer layer = start(name, input, "dense");
  const bool is_sequence = layer.output.size() == 2;
  const std::uint64_t rows = is_sequence ? layer.output[0] : 1;
  const std::uint64_t features = checked_elements(layer.output) / rows;
  layer.output = is_sequence ? Shape{rows, outputs} : Shape{outputs};
  layer.dimensions = {rows, outputs, features};
  layer.function = fmt::format(R"(["dense", {}, {}])", outputs, bias);
  layer.weights_kernel = "dense_weights";
  return finish(layer, element_count({features + (bias ? 1 : 0), outputs}));
}

LayerId LayerGraph::tied_dense(const std::string& name, LayerId input, LayerId owner) {
  if (layers_.at(owner).forward_kernel != "embedding_forward") reject("only an embedding's weights can be shared");
  const LayerId id = dense(name, input, layers_[owner].dimensions[2], false);
  if (layers_[id].dimensions[2] != layers_[owner].dimensions[1]) {
    reject("the input has {} features, but the embedding has {}", layers_[id].dimensions[2],
           layers_[owner].dimensions[1]);
  }
  parameters_.pop_back();
  layers_[id].parameter = layers_[owner].parameter;
  layers_[id].function = fmt::format(R"(["tied", {}])", owner);
  return id;
}

LayerId LayerGraph::bias(const std::string& name, LayerId input) {
  Layer layer = start(name, input, "bias");
  layer.dimensions = {1, layer.output.back(), positions_of(layer.output)};
  layer.backward_kernel.clear();
  layer.weights_kernel = "bias_weights";
  layer.weights_reads_input = false;
  layer.channel_dimension = 1;
  return finish(layer, static_cast<double>(layer.output.back()));
}

LayerId LayerGraph::position_embedding(const std::string& name, LayerId input, std::uint64_t positions) {
  const Shape sequence = shape_of(input, 2, kSequence);
  if (sequence[0] > positions) reject("{} tokens are more than the {} positions", sequence[0], positions);
  // It adds one learnt value to each element, as a bias over a flat tensor does.
  const LayerId id = bias(name, input);
  layers_[id].dimensions = {1, checked_elements(sequence), 1};
  layers_[id].channel_dimension = 0;
  layers_[id].function = fmt::format(R"(["position", {}])", positions);
  parameters_.back().elements = checked_elements({positions, sequence[1]});
  return id;
}

LayerId LayerGraph::batch_norm(const std::string& name, LayerId input) {
  Layer layer = start(name, input, "batchnorm");
  layer.dimensions = {1, layer.output.back(), positions_of(layer.output)};
  layer.backward_reads_input = true;
  return finish(layer, 2.0 * static_cast<double>(layer.output.back()));
}

LayerId LayerGraph::layer_norm(const std::string& name, LayerId input) {
  Layer layer = start(name, input, "layernorm");
  layer.dimensions = {positions_of(layer.output), layer.output.back()};
  layer.backward_reads_input = true;
  return finish(layer, 2.0 * static_cast<double>(layer.output.back()));
}

LayerId LayerGraph::per_element(const std::string& name, LayerId input, const std::string& family) {
  Layer layer = start(name, input, family);
  layer.dimensions = {checked_elements(layer.output)};
  return finish(layer);
}

LayerId LayerGraph::relu(const std::string& name, LayerId input) {
  const LayerId id = per_element(name, input, "relu");
  layers_[id].backward_reads_output = true;
  return id;
}

LayerId LayerGraph::gelu(const std::string& name, LayerId input) {
  const LayerId id = per_element(name, input, "gelu");
  layers_[id].backward_reads_input = true;
  return id;
}

// The backward pass draws the mask again from its seed, so nothing is kept.
LayerId LayerGraph::dropout(const std::string& name, LayerId input) { return per_element(name, input, "dropout"); }

LayerId LayerGraph::pool(const std::string& name, LayerId input, const std::string& family, const Window& window) {
  Layer layer = start(name, input, family);
  const Shape& image = shape_of(input, 3, kImage);
  layer.output = slide(image, window, image[2]);
  layer.dimensions = {
      1, image[2], image[0], image[1], window.size[0], window.size[1], layer.output[0], layer.output[1]};
  layer.channel_dimension = 1;
  layer.function = fmt::format(R"(["{}", {}])", family, window_json(window));
  return finish(layer);
}

LayerId LayerGraph::max_pool(const std::string& name, LayerId input, const Window& window) {
  const LayerId id = pool(name, input, "maxpool", window);
  layers_[id].backward_reads_input = true;
  layers_[id].backward_reads_output = true;
  return id;
}

LayerId LayerGraph::average_pool(const std::string& name, LayerId input, const Window& window) {
  return pool(name, input, "avgpool", window);
}

LayerId LayerGraph::global_average_pool(const std::string& name, LayerId input) {
  const Shape image = shape_of(input, 3, kImage);
  return average_pool(name, input, {.size = {image[0], image[1]}});
}

LayerId LayerGraph::flatten(const std::string& name, LayerId input) {
  return finish({.name = name,
                 .inputs = {input},
                 .output = {checked_elements(start(name, input, "flatten").output)},
                 .function = R"(["flatten"])"});
}

LayerId LayerGraph::add(const std::string& name, LayerId first, LayerId second) {
  Layer layer = start(name, first, "add");
  const Shape other = start(name, second, "add").output;
  if (layer.output != other) reject("cannot add {} to {}", format_shape(other), format_shape(layer.output));
  layer.inputs.push_back(second);
  layer.dimensions = {checked_elements(other)};
  layer.forward_kernel = "add";
  layer.backward_kernel.clear();
  return finish(layer);
}

LayerId LayerGraph::concatenate(const std::string& name, const std::vector<LayerId>& inputs) {
  Layer layer = start(name, inputs.at(0), "concat");
  layer.inputs = inputs;
  layer.output.back() = 0;
  for (const LayerId input : inputs) {
    const Shape part = start(name, input, "concat").output;
    if (!std::equal(part.begin(), part.end() - 1, layer.output.begin(), layer.output.end() - 1)) {
      reject("{} and {} differ in more than their channels", format_shape(layers_[inputs[0]].output),
             format_shape(part));
    }
    layer.output.back() += part.back();
  }
  layer.dimensions = {checked_elements(layer.output)};
  return finish(layer);
}

LayerId LayerGraph::embedding(const std::string& name, LayerId input, std::uint64_t vocabulary,
                              std::uint64_t features) {
  Layer layer = start(name, input, "embedding");
  layer.output.push_back(features);
  layer.dimensions = {layer.output[0], features, vocabulary};
  layer.backward_kernel.clear();
  layer.function = fmt::format(R"(["embedding", {}, {}])", vocabulary, features);
  layer.weights_kernel = "embedding_weights";
  return finish(layer, element_count({vocabulary, features}));
}

LayerId LayerGraph::attention(const std::string& name, LayerId input, std::uint64_t heads) {
  Layer layer = start(name, input, "attention");
  const Shape& sequence = shape_of(input, 2, kSequence);
  if (sequence[1] % (3 * heads) != 0) {
    reject("{} features do not divide into queries, keys and values for {} heads", sequence[1], heads);
  }
  layer.output[1] /= 3;
  layer.dimensions = attention_shape({1, heads, sequence[0], layer.output[1] / heads}, sequence[0], heads, true);
  layer.function = fmt::format(R"(["attention", {}])", heads);
  layer.backward_reads_input = true;
  layer.backward_reads_output = true;
  return finish(layer);
}

void LayerGraph::split(LayerId id, std::uint32_t parts) {
  Layer& layer = layers_.at(id);
  if (layer.channel_dimension == 0) reject("only bias, pooling and ungrouped convolution layers can be split");
  if (layer.output.back() % parts != 0) reject("{} parts do not divide {} channels", parts, layer.output.back());
  layer.split = parts;
  if (layer.mixes_channels) parameters_[layer.parameter].parts = parts;
}

std::uint64_t LayerGraph::parameter_count() const {
  std::uint64_t count = 0;
  for (const Parameter& parameter : parameters_) count += parameter.elements;
  return count;
}

}  // namespace dagcast
