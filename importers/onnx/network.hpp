#pragma once

#include <set>

#include "importers/onnx/model.hpp"
#include "workloads/training/layer_graph.hpp"

namespace dagcast::onnx_import {

struct Network {
  LayerGraph layers;
  std::set<std::string> unknown_operators;
  bool guesses_shapes = false;  // of some of those
};

/// `inputs` goes with the model's, and they all hold `batch` samples.
Network convert(const Model& model, const std::vector<Tensor>& inputs, std::int64_t batch);

}  // namespace dagcast::onnx_import
