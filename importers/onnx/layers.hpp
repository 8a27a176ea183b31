#pragma once

#include "importers/onnx/shapes.hpp"
#include "workloads/training/layer_graph.hpp"

namespace dagcast::onnx_import {

/// A node that reads the network's input, directly or not, with its shapes at a batch of `batch`.
struct Step {
  const Node& node;
  Inputs inputs;
  std::vector<bool> is_activation;  // by input
  std::vector<Tensor> outputs;
  double batch;
};

/// Its kernels, their shape and its output, for one sample. No kernels for a mere view of its input.
Layer layer_for(const Step& step);

/// Whether a constant at this input of the node is trained.
bool takes_parameter(const Node& node, std::size_t input);

}  // namespace dagcast::onnx_import
