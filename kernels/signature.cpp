#include "kernels/signature.hpp"

#include <cmath>
#include <map>

#include "core/error.hpp"

namespace dagcast {
namespace {

using enum Role;
using Operands = std::vector<OperandSpec>;

constexpr std::size_t kConvolutionRank = 10;
constexpr Fill kSmall{Fill::Kind::uniform, 0.05};
constexpr Fill kDiagonal{Fill::Kind::diagonal_tile};
constexpr Role kSecondInput = nth(input, 1);

Axis infer_axis(std::int64_t inputs, std::int64_t window, std::int64_t outputs) {
  for (std::int64_t padding = 0; padding <= window + outputs; ++padding) {
    const std::int64_t span = inputs + 2 * padding - window;
    const std::int64_t stride = span / outputs + 1;
    if (span >= 0 && span / stride == outputs - 1) return {inputs, window, outputs, stride, padding};
  }
  reject("no stride and padding make {} outputs from {} inputs with a window of {}", outputs, inputs, window);
}

std::uint64_t product(const Shape& shape) { return static_cast<std::uint64_t>(element_count(shape)); }
OperandSpec reads(Role role, std::uint64_t elements, Fill fill = {}) { return {role, elements, false, fill}; }
OperandSpec writes(Role role, std::uint64_t elements, Fill fill = {}) { return {role, elements, true, fill}; }
Fill indices_below(std::uint64_t limit) { return {Fill::Kind::indices, static_cast<double>(limit)}; }

OperandSpec optional(OperandSpec spec) {
  spec.is_optional = true;
  return spec;
}

// He et al., "Delving deep into rectifiers", 2015.
Fill for_fan_in(std::uint64_t inputs) { return {Fill::Kind::uniform, std::sqrt(6.0 / static_cast<double>(inputs))}; }

/// A layer's tensors, from which the operands of each of its kernels follow.
struct LayerOperands {
  OperandSpec in;
  OperandSpec out;
  OperandSpec parameter = reads(weights, 0);
  bool keeps_input = false;
  bool keeps_output = false;
  bool has_one_backward_kernel = false;

  static OperandSpec as(OperandSpec spec, Role role, bool is_written) {
    return {role, spec.elements, is_written, {}, spec.channels};
  }

  Operands in_phase(std::string_view phase) const {
    Operands operands{phase == "forward" ? as(out, output, true) : as(out, output_gradient, false)};
    if (phase == "forward" || (phase == "weights" ? in.elements > 0 : keeps_input)) operands.push_back(in);
    if (phase != "weights" && parameter.elements > 0) operands.push_back(parameter);
    if (phase == "weights" || (phase == "backward" && has_one_backward_kernel)) {
      operands.push_back(as(parameter, weights_gradient, true));
    }
    if (phase == "backward") operands.push_back(optional(as(in, input_gradient, true)));
    if (phase == "backward" && keeps_output) operands.push_back(out);
    return operands;
  }
};

LayerOperands sliding(const Shape& shape) {
  const SlidingWindow window(shape);
  LayerOperands layer{reads(input, window.samples * window.input_pixels() * window.channels),
                      reads(output, window.samples * window.output_pixels() * window.filters)};
  layer.out.channels = window.filters;
  if (shape.size() == kConvolutionRank) {
    layer.parameter = reads(weights, window.filters * window.filter_elements(), for_fan_in(window.filter_elements()));
  } else {
    layer.in.channels = window.channels;
  }
  return layer;
}

std::optional<LayerOperands> layer_operands(std::string_view family, std::string_view phase, const Shape& d) {
  LayerOperands layer{reads(input, product(d)), reads(output, product(d))};
  if (family == "conv" || family == "avgpool" || family == "maxpool") {
    layer = sliding(d);
  } else if (family == "dense") {
    layer = {reads(input, d[0] * d[2]), reads(output, d[0] * d[1]), reads(weights, d[1] * d[2], for_fan_in(d[2]))};
  } else if (family == "batchnorm" || family == "layernorm") {
    layer.parameter = reads(weights, 2 * d[1], {Fill::Kind::scale_and_shift});
    layer.has_one_backward_kernel = true;
  } else if (family == "bias") {
    layer.parameter = reads(weights, d[1], kSmall);
    layer.in.channels = layer.out.channels = layer.parameter.channels = d[1];
    if (phase == "weights") layer.in.elements = 0;
  } else if (family == "attention" &&
             (d.size() == 4 || d == attention_shape({d.begin(), d.begin() + 4}, d[2], d[1], true))) {
    layer.out.elements = product({d.begin(), d.begin() + 4});
    layer.in.elements = 3 * layer.out.elements;
  } else if (family == "embedding") {
    layer = {reads(input, d[0], indices_below(d[2])), reads(output, d[0] * d[1]), reads(weights, d[2] * d[1], kSmall)};
  } else if (family != "relu" && family != "gelu" && family != "dropout" && family != "concat") {
    return std::nullopt;
  }
  layer.in.may_be_output = phase == "forward" && (family == "relu" || family == "bias");
  layer.keeps_output = family == "maxpool" || family == "attention" || family == "relu";
  layer.keeps_input = layer.has_one_backward_kernel || family == "gelu" || (layer.keeps_output && family != "relu");
  return layer;
}

// A product that names no result, as in gemm2d, writes to scratch memory.
Operands matrix_product(const Shape& d) {
  return {reads(input, d[0] * d[2]), reads(kSecondInput, d[1] * d[2]), optional(writes(output, d[0] * d[1]))};
}
Operands rank_update(const Shape& d) { return {reads(input, d[0] * d[1]), writes(output, d[0] * d[0])}; }
Operands solve(const Shape& d) { return {reads(input, d[1] * d[1], kDiagonal), writes(output, d[0] * d[1])}; }
Operands factorisation(const Shape& d) { return {writes(output, d[0] * d[0], kDiagonal)}; }

// A tensor that is added to itself is named once.
Operands sum(const Shape& d) {
  Operands operands{reads(input, d[0]), optional(reads(kSecondInput, d[0])), writes(output, d[0])};
  operands.front().may_be_output = true;
  return operands;
}
Operands merge(const Shape& d) { return {reads(input, d[0]), writes(output, d[0])}; }

Operands loss(const Shape& d) {
  return {reads(input, d[0] * d[1]), reads(labels, d[0], indices_below(d[1])), writes(input_gradient, d[0] * d[1])};
}

template <int States>
Operands update(const Shape& d) {
  Operands operands{reads(weights_gradient, d[0]), writes(weights, d[0])};
  if (States > 0) operands.push_back(writes(optimizer_state, States * d[0], {Fill::Kind::zeros}));
  return operands;
}

}  // namespace

SlidingWindow::SlidingWindow(const Shape& shape) {
  const std::vector<std::int64_t> d(shape.begin(), shape.end());
  const bool is_convolution = d.size() == kConvolutionRank;
  const std::size_t window = is_convolution ? 5 : 4;
  samples = d[0];
  channels = d[1];
  filters = is_convolution ? d[4] : channels;
  groups = is_convolution ? d[9] : 1;
  if (channels % groups != 0 || filters % groups != 0) reject("{} groups do not divide the channels", groups);
  rows = infer_axis(d[2], d[window], d[window + 2]);
  columns = infer_axis(d[3], d[window + 1], d[window + 3]);
}

Operands signature_of(std::string_view kernel, const Shape& shape) {
  static const std::map<std::string_view, Operands (*)(const Shape&)> kOwnSignatures{{"gemm", matrix_product},
                                                                                     {"gemm_nn", matrix_product},
                                                                                     {"syrk", rank_update},
                                                                                     {"trsm", solve},
                                                                                     {"trsm_ll", solve},
                                                                                     {"trsm_ru", solve},
                                                                                     {"potrf", factorisation},
                                                                                     {"getrf", factorisation},
                                                                                     {"add", sum},
                                                                                     {"merge", merge},
                                                                                     {"cross_entropy", loss},
                                                                                     {"sgd_update", update<0>},
                                                                                     {"momentum_update", update<1>},
                                                                                     {"adam_update", update<2>}};
  if (find_kernel(kernel) == nullptr || shape.empty()) return {};
  if (kOwnSignatures.contains(kernel)) return kOwnSignatures.at(kernel)(shape);
  const std::string_view phase = kernel.substr(kernel.find('_') + 1);
  const std::optional<LayerOperands> layer = layer_operands(kernel.substr(0, kernel.find('_')), phase, shape);
  return layer ? layer->in_phase(phase) : Operands();
}

}  // namespace dagcast
