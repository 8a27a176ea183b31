#include <algorithm>

#include "workloads/training/passes.hpp"

namespace dagcast {

LayerGraph with_adapters(const LayerGraph& network, std::uint64_t rank) {
  const std::vector<Layer>& layers = network.layers();
  const bool has_blocks = std::ranges::any_of(layers, [](const Layer& layer) { return layer.notes.block != kNoId; });
  LayerGraph adapted = network.without_layers();
  for (ParameterId id = 0; id < network.parameters().size(); ++id) adapted.parameter(id).is_trained = false;
  std::vector<LayerId> ids{LayerGraph::kInput};
  bool has_adapter = false;
  for (LayerId id = 1; id < layers.size(); ++id) {
    Layer layer = layers[id];
    for (LayerId& input : layer.inputs) input = ids[input];
    layer.function.clear();
    ids.push_back(adapted.append(layer, 0));
    // As PEFT's "all-linear" does, this leaves out the output layer.
    const bool is_inner = has_blocks ? layer.notes.block != kNoId : id + 1 < layers.size();
    if (layer.forward_kernel != "dense_forward" || !is_inner) continue;

    has_adapter = true;
    const auto add_matrix = [&](const char* suffix, LayerId input, const Shape& output, const Shape& dimensions) {
      Layer matrix = layer;
      matrix.name += suffix;
      matrix.inputs = {input};
      matrix.output = output;
      matrix.dimensions = dimensions;
      return adapted.append(matrix, element_count({dimensions[1], dimensions[2]}));
    };
    const Shape& sides = layer.dimensions;
    const LayerId narrow = add_matrix(".lora_a", layer.inputs[0], {sides[0], rank}, {sides[0], rank, sides[2]});
    const LayerId wide = add_matrix(".lora_b", narrow, layer.output, {sides[0], sides[1], rank});
    ids.back() = adapted.append({.name = layer.name + ".lora_add",
                                 .inputs = {ids.back(), wide},
                                 .output = layer.output,
                                 .dimensions = {layer.notes.output_elements},
                                 .forward_kernel = "add",
                                 .notes = layer.notes},
                                0);
  }
  if (!has_adapter) reject("lora: the network has no dense layer to adapt, but for its last");
  return adapted;
}

}  // namespace dagcast
