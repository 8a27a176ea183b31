#include "importers/onnx/model.hpp"

#include <onnx.pb.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "core/error.hpp"
#include "core/text.hpp"

namespace dagcast::onnx_import {
namespace {

using Proto = onnx::TensorProto;

template <class Item>
Values values_in(const std::string& raw) {
  std::vector<Item> items(raw.size() / sizeof(Item));
  std::memcpy(items.data(), raw.data(), items.size() * sizeof(Item));
  return {items.begin(), items.end()};
}

Values values_of(const Proto& proto) {
  const auto either = [&](const auto& list, Values (*from_raw)(const std::string&)) {
    return proto.has_raw_data() ? from_raw(proto.raw_data()) : Values(list.begin(), list.end());
  };
  if (proto.data_type() == Proto::INT64) return either(proto.int64_data(), values_in<std::int64_t>);
  if (proto.data_type() == Proto::INT32) return either(proto.int32_data(), values_in<std::int32_t>);
  if (proto.data_type() == Proto::BOOL) return either(proto.int32_data(), values_in<std::uint8_t>);
  if (proto.data_type() == Proto::FLOAT) return either(proto.float_data(), values_in<float>);
  if (proto.data_type() == Proto::DOUBLE) return either(proto.double_data(), values_in<double>);
  return {};
}

Tensor tensor_of(const Proto& proto) {
  Tensor tensor{{proto.dims().begin(), proto.dims().end()}, is_float_type(proto.data_type())};
  if (std::ranges::any_of(tensor.dims, [](std::int64_t size) { return size < 0; }))
    reject("the tensor {} has a negative size", proto.name());
  if (count_of(tensor.dims) > kMostValuesKept) return tensor;
  if (Values values = values_of(proto); static_cast<double>(values.size()) == count_of(tensor.dims))
    tensor.values = std::move(values);
  return tensor;
}

Declaration declaration_of(const onnx::ValueInfoProto& proto) {
  const auto& type = proto.type().tensor_type();
  Declaration declaration{proto.name(), std::nullopt, is_float_type(type.elem_type())};
  if (!type.has_shape()) return declaration;
  declaration.dims.emplace();
  for (const auto& dimension : type.shape().dim())
    declaration.dims->push_back(
        {dimension.dim_value() > 0 ? std::optional(dimension.dim_value()) : std::nullopt, dimension.dim_param()});
  return declaration;
}

/// An operator that only adds scales, or an activation, to a plain one.
struct Variant {
  std::string_view type;
  const char* plain;
  std::size_t weights;  // among its inputs; 0 for none
};
constexpr std::array kVariants{Variant{"ConvInteger", "Conv", 1},
                               Variant{"QLinearConv", "Conv", 3},
                               Variant{"MatMulInteger", "MatMul", 1},
                               Variant{"QLinearMatMul", "MatMul", 3},
                               Variant{"DequantizeLinear", "Cast", 0},
                               Variant{"QuantizeLinear", "Round", 0},
                               Variant{"DynamicQuantizeLinear", "Round", 0},
                               Variant{"com.microsoft.DynamicQuantizeMatMul", "MatMul", 1},
                               Variant{"com.microsoft.MatMulIntegerToFloat", "MatMul", 1},
                               Variant{"com.microsoft.QGemm", "Gemm", 3},
                               Variant{"com.microsoft.QLinearAdd", "Add", 3},
                               Variant{"com.microsoft.QLinearMul", "Mul", 3},
                               Variant{"com.microsoft.QLinearGlobalAveragePool", "GlobalAveragePool", 0},
                               Variant{"com.microsoft.QLinearAveragePool", "AveragePool", 0}};

// The scale and the zero point that it finds are single numbers, whose cost does not count.
void add_unquantised(Model& model, Node node) {
  const auto* const variant = std::ranges::find(kVariants, node.type, &Variant::type);
  if (variant != kVariants.end()) {
    if (node.inputs.size() <= variant->weights) reject("the node {} has too few inputs", quote(node.name));
    model.is_quantised = true;
    for (std::size_t index = 1; index < node.outputs.size(); ++index) model.initializers[node.outputs[index]] = {};
    node.outputs.resize(1);
    node.inputs = variant->weights == 0 ? std::vector{node.inputs[0]}
                                        : std::vector{node.inputs[0], node.inputs[variant->weights]};
    node.type = variant->plain;
  }
  model.nodes.push_back(std::move(node));
}

void read_initializers(const onnx::GraphProto& graph, Model& model) {
  const std::map<int, Precision> precisions{{Proto::DOUBLE, Precision::fp64},
                                            {Proto::FLOAT, Precision::fp32},
                                            {Proto::FLOAT16, Precision::fp16},
                                            {Proto::BFLOAT16, Precision::bf16}};
  std::map<Precision, double> elements;
  for (const Proto& initializer : graph.initializer()) {
    Tensor& tensor = model.initializers[initializer.name()] = tensor_of(initializer);
    const int type = initializer.data_type();
    if (precisions.contains(type)) elements[precisions.at(type)] += count_of(tensor.dims);
    // A matrix of bytes holds quantised weights.
    tensor.is_float |= (type == Proto::INT8 || type == Proto::UINT8) && tensor.dims.size() > 1;
  }
  if (!elements.empty())
    model.precision = std::ranges::max_element(elements, {}, [](const auto& entry) { return entry.second; })->first;
}

Node node_of(const onnx::NodeProto& proto) {
  const bool is_standard = proto.domain().empty() || proto.domain() == "ai.onnx";
  Node node{proto.name(),
            (is_standard ? "" : proto.domain() + ".") + proto.op_type(),
            {proto.input().begin(), proto.input().end()},
            {proto.output().begin(), proto.output().end()}};
  if (node.outputs.empty()) reject("a node of type {} has no output", node.type);
  if (node.name.empty()) node.name = node.outputs.front();
  for (const onnx::AttributeProto& attribute : proto.attribute()) {
    if (attribute.has_t()) node.tensor = tensor_of(attribute.t());
    if (attribute.has_s()) node.texts[attribute.name()] = attribute.s();
    if (attribute.has_i() || attribute.type() == onnx::AttributeProto::INT)
      node.numbers[attribute.name()] = {static_cast<double>(attribute.i())};
    if (attribute.has_f()) node.numbers[attribute.name()] = {attribute.f()};
    if (attribute.ints_size() > 0) node.numbers[attribute.name()] = {attribute.ints().begin(), attribute.ints().end()};
    if (attribute.floats_size() > 0)
      node.numbers[attribute.name()] = {attribute.floats().begin(), attribute.floats().end()};
  }
  return node;
}

}  // namespace

Dims to_integers(const Values& values) {
  Dims integers;
  for (const double value : values)
    integers.push_back(std::isnan(value) ? 0 : static_cast<std::int64_t>(std::clamp(value, -0x1p52, 0x1p52)));
  return integers;
}

double count_of(const Dims& dims) {
  double count = 1;
  for (const std::int64_t size : dims) count *= static_cast<double>(size);
  return count;
}

bool is_float_type(std::int64_t onnx_type) {
  // The types after bfloat16 begin with four floats of 8 bits.
  return onnx_type == Proto::FLOAT || onnx_type == Proto::FLOAT16 || onnx_type == Proto::DOUBLE ||
         (onnx_type >= Proto::BFLOAT16 && onnx_type <= Proto::BFLOAT16 + 4);
}

std::int64_t Node::integer(const std::string& key, std::int64_t fallback) const {
  return integers(key, {fallback}).front();
}

Dims Node::integers(const std::string& key, const Dims& fallback) const {
  return numbers.contains(key) ? to_integers(numbers.at(key)) : fallback;
}

Model read_model(const std::string& bytes) {
  const google::protobuf::LogSilencer silence;
  onnx::ModelProto proto;
  if (!proto.ParseFromString(bytes)) reject("it starts like an ONNX model, but is cut short or damaged");
  const onnx::GraphProto& graph = proto.graph();
  if (graph.node_size() == 0 || graph.output_size() == 0)
    reject("this ONNX model has no nodes or no output; is it cut short?");
  Model model{proto.producer_name() + " " + proto.producer_version()};
  for (const auto& opset : proto.opset_import()) {
    if (opset.domain().empty() || opset.domain() == "ai.onnx") model.opset = opset.version();
  }
  read_initializers(graph, model);
  for (const auto& input : graph.input()) {
    if (!model.initializers.contains(input.name())) model.inputs.push_back(declaration_of(input));
  }
  for (const auto& value : graph.value_info()) model.declared[value.name()] = declaration_of(value);
  for (const auto& output : graph.output()) {
    model.outputs.push_back(output.name());
    model.declared[output.name()] = declaration_of(output);
  }
  for (const onnx::NodeProto& node : graph.node()) add_unquantised(model, node_of(node));
  return model;
}

}  // namespace dagcast::onnx_import
