#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include "core/graph/kernel.hpp"

namespace dagcast::onnx_import {

using Dims = std::vector<std::int64_t>;
using Values = std::vector<double>;

/// Shapes are computed from small tensors, so those keep their values.
inline constexpr std::int64_t kMostValuesKept = 64;

struct Tensor {
  Dims dims;
  bool is_float = true;
  std::optional<Values> values;
};

/// A dimension that the file states, names, or leaves open.
struct Dimension {
  std::optional<std::int64_t> size;
  std::string symbol;
};

struct Declaration {
  std::string name;
  std::optional<std::vector<Dimension>> dims;
  bool is_float = true;
};

struct Node {
  std::string name;
  std::string type;                 // with its domain in front, unless that is ONNX's own
  std::vector<std::string> inputs;  // an omitted one is empty
  std::vector<std::string> outputs;
  std::map<std::string, Values> numbers;
  std::map<std::string, std::string> texts;
  std::optional<Tensor> tensor;

  std::int64_t integer(const std::string& key, std::int64_t fallback) const;
  Dims integers(const std::string& key, const Dims& fallback = {}) const;
};

/// The main graph, without the weights' values.
struct Model {
  std::string producer;
  std::int64_t opset = 0;
  std::vector<Declaration> inputs;  // but for those that have an initializer
  std::vector<std::string> outputs;
  std::map<std::string, Declaration> declared;
  std::map<std::string, Tensor> initializers;
  std::vector<Node> nodes;             // each after those that feed it
  std::optional<Precision> precision;  // of most of its weights
  bool is_quantised = false;
};

Model read_model(const std::string& bytes);

/// The ends of a slice may be huge.
Dims to_integers(const Values& values);
double count_of(const Dims& dims);
bool is_float_type(std::int64_t onnx_type);

}  // namespace dagcast::onnx_import
