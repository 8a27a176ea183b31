// After the operator specifications at onnx.ai/onnx/operators.

#include "importers/onnx/shapes.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "importers/onnx/operands.hpp"

namespace dagcast::onnx_import {
namespace {

constexpr std::string_view kLikeInput =
    " Abs Acos Asin Atan BatchNormalization Cast CastLike Ceil Celu Clip Cos Cosh CumSum Dropout Elu Erf Exp Floor "
    "Gelu "
    "GroupNormalization HardSigmoid HardSwish Hardmax Identity InstanceNormalization IsInf IsNaN LRN "
    "LayerNormalization "
    "LeakyRelu Log LogSoftmax LpNormalization Mish Neg Not PRelu RMSNormalization Reciprocal Relu RotaryEmbedding "
    "Round "
    "ScatterElements ScatterND Selu Sigmoid Sign Sin Sinh Softmax Softplus Softsign Sqrt Swish Tan Tanh Trilu ";
constexpr std::string_view kBroadcasting = " Add Div Max Mean Min Mod Mul Pow Sub Sum Where ";
constexpr std::string_view kLogical = " And Equal Greater GreaterOrEqual Less LessOrEqual Or Xor ";

Dims broadcast(Dims one, Dims other) {
  if (one.size() < other.size()) std::swap(one, other);
  other.insert(other.begin(), one.size() - other.size(), 1);
  for (std::size_t axis = 0; axis < one.size(); ++axis) {
    if (one[axis] != other[axis] && one[axis] != 1 && other[axis] != 1)
      reject("sizes of {} and {} do not broadcast", one[axis], other[axis]);
    if (one[axis] == 1) one[axis] = other[axis];
  }
  return one;
}

std::int64_t product(const Dims& dims, std::size_t from, std::size_t to) {
  return to_integers({count_of({dims.begin() + from, dims.begin() + to})}).front();
}

class Inference : Operands {
 public:
  using Operands::Operands;

  std::vector<Tensor> run() const {
    if (type_ == "Constant") return {constant()};
    if (auto outputs = infer_rearranged(node_, inputs_)) return std::move(*outputs);
    if (is_among(type_, " GRU LSTM RNN ")) return recur();
    static const std::map<std::string, Tensor (Inference::*)() const> kRules{
        {"Conv", &Inference::slide},        {"ConvTranspose", &Inference::slide}, {"MaxPool", &Inference::slide},
        {"AveragePool", &Inference::slide}, {"Gemm", &Inference::gemm},           {"MatMul", &Inference::matmul},
        {"Attention", &Inference::attend},  {"Range", &Inference::range},         {"Resize", &Inference::resize},
        {"Upsample", &Inference::resize}};
    if (kRules.contains(type_)) return {(this->*kRules.at(type_))()};
    if (is_among(type_, kLikeInput)) return {like_input()};
    if (is_among(type_, kBroadcasting) || is_among(type_, kLogical)) return {combine()};
    if (type_.starts_with("Reduce") || type_.starts_with("ArgM")) return {reduce()};
    return {other()};
  }

 private:
  static Tensor filled(Dims dims, bool is_float, const std::optional<Values>& values) {
    Tensor tensor{std::move(dims), is_float};
    const double count = count_of(tensor.dims);
    if (values && count >= 0 && count <= kMostValuesKept && values->size() == 1)
      tensor.values = Values(static_cast<std::size_t>(count), values->front());
    if (values && static_cast<double>(values->size()) == count) tensor.values = values;
    return tensor;
  }

  Tensor constant() const {
    if (node_.tensor) return *node_.tensor;
    if (node_.numbers.empty()) throw UnknownValue();
    const auto& [key, numbers] = *node_.numbers.begin();
    return {key.ends_with('s') ? Dims{std::ssize(numbers)} : Dims{}, key.starts_with("value_float"), numbers};
  }

  Tensor like_input() const {
    Tensor result = in(0);
    if (type_ == "Cast") result.is_float = is_float_type(node_.integer("to", 1));
    if (type_ == "CastLike") result.is_float = in(1).is_float;
    if (type_.starts_with("Is")) result.is_float = false;
    if (!is_among(type_, " Abs Cast CastLike Ceil Floor Identity Neg Not Sqrt ")) result.values.reset();
    for (std::size_t index = 0; result.values && index < result.values->size(); ++index) {
      double& value = (*result.values)[index];
      if (type_ == "Abs" || type_ == "Neg") value = type_ == "Abs" ? std::abs(value) : -value;
      if (type_ == "Ceil" || type_ == "Floor") value = type_ == "Ceil" ? std::ceil(value) : std::floor(value);
      if (type_ == "Sqrt") value = std::sqrt(value);
      if (type_ == "Not") value = value == 0 ? 1 : 0;
      if (!result.is_float) value = std::trunc(value);
    }
    return result;
  }

  std::optional<double> combine_at(std::size_t index, bool is_float) const {
    const auto at = [&](std::size_t input) { return values(input).at(values(input).size() == 1 ? 0 : index); };
    const double a = at(0);
    const double b = at(has(1) ? 1 : 0);
    if (type_ == "Where") return a != 0 ? b : at(2);
    const std::map<std::string_view, double> results{{"Add", a + b},
                                                     {"Sub", a - b},
                                                     {"Mul", a * b},
                                                     {"Div", is_float ? a / b : std::trunc(a / b)},
                                                     {"Mod", a - b * std::floor(a / b)},
                                                     {"Pow", std::pow(a, b)},
                                                     {"Min", std::min(a, b)},
                                                     {"Max", std::max(a, b)},
                                                     {"Equal", a == b},
                                                     {"Less", a < b},
                                                     {"Greater", a > b},
                                                     {"LessOrEqual", a <= b},
                                                     {"GreaterOrEqual", a >= b}};
    return results.contains(type_) && inputs_.size() == 2 ? std::optional(results.at(type_)) : std::nullopt;
  }

  Tensor combine() const {
    Tensor result{in(0).dims, !is_among(type_, kLogical) && in(type_ == "Where" ? 1 : 0).is_float};
    // Before version 7 the second input was stretched along an axis that the node gave.
    for (std::size_t input = 1; input < inputs_.size() && node_.integer("broadcast", 0) == 0; ++input)
      result.dims = broadcast(result.dims, in(input).dims);
    const double count = count_of(result.dims);
    const auto is_plain = [&](const Tensor* input) {
      return input != nullptr && input->values &&
             (input->values->size() == 1 || static_cast<double>(input->values->size()) == count);
    };
    if (count > kMostValuesKept || !std::ranges::all_of(inputs_, is_plain)) return result;
    Values all;
    while (static_cast<double>(all.size()) < count) {
      const std::optional<double> value = combine_at(all.size(), result.is_float);
      if (!value) return result;
      all.push_back(*value);
    }
    result.values = all;
    return result;
  }

  Tensor slide() const {
    Dims dims = in(0).dims;
    if (dims.size() < 3) reject("its input has only {} dimensions", dims.size());
    const std::size_t sides = dims.size() - 2;
    Dims window = node_.integers("kernel_shape");
    if (type_.starts_with("Conv")) {
      const Dims& weights = in(1).dims;
      const std::int64_t groups = std::clamp<std::int64_t>(node_.integer("group", 1), 1, INT32_MAX);
      if (weights.size() != dims.size() || dims[1] != (type_ == "Conv" ? weights[1] * groups : weights[0]))
        reject("its weights do not fit an input of {} channels", dims[1]);
      window.assign(weights.begin() + 2, weights.end());
      dims[1] = type_ == "Conv" ? weights[0] : weights[1] * groups;
    }
    const Dims strides = node_.integers("strides", Dims(sides, 1));
    const Dims dilations = node_.integers("dilations", Dims(sides, 1));
    const Dims pads = node_.integers("pads", Dims(2 * sides, 0));
    const bool keeps_size = node_.texts.contains("auto_pad") && node_.texts.at("auto_pad").starts_with("SAME");
    for (std::size_t side = 0; side < sides; ++side) {
      std::int64_t& size = dims[side + 2];
      const std::int64_t stride = strides.at(side);
      const std::int64_t reach = (window.at(side) - 1) * dilations.at(side) + 1 - pads.at(side) - pads.at(side + sides);
      if (stride < 1 || (type_ != "ConvTranspose" && !keeps_size && size < reach))
        reject("its window does not fit a side of {}", size);
      if (const Dims stated = node_.integers("output_shape"); type_ == "ConvTranspose" && !stated.empty()) {
        size = stated.at(stated.size() - sides + side);
      } else if (type_ == "ConvTranspose") {
        size = keeps_size ? size * stride
                          : (size - 1) * stride + reach + node_.integers("output_padding", Dims(sides, 0)).at(side);
      } else if (keeps_size) {
        size = (size + stride - 1) / stride;
      } else {
        const std::int64_t steps = (size - reach + (node_.integer("ceil_mode", 0) != 0 ? stride - 1 : 0)) / stride;
        // A window may not start in the padding on the right.
        size = node_.integer("ceil_mode", 0) != 0 && steps * stride >= size + pads[side] ? steps : steps + 1;
      }
    }
    return shaped(dims);
  }

  Tensor gemm() const {
    const auto oriented = [&](std::size_t input, const char* flag) {
      Dims dims = in(input).dims;
      if (node_.integer(flag, 0) != 0) std::swap(dims.at(dims.size() - 2), dims.at(dims.size() - 1));
      return dims;
    };
    return multiply(oriented(0, "transA"), oriented(1, "transB"));
  }

  Tensor matmul() const { return multiply(in(0).dims, in(1).dims); }

  Tensor multiply(const Dims& left, const Dims& right) const {
    const std::int64_t depth = right.at(right.size() - (right.size() > 1 ? 2 : 1));
    if (left.at(left.size() - 1) != depth) reject("{} features do not fit a matrix of {} rows", left.back(), depth);
    const auto batch = [](const Dims& dims) {
      return Dims(dims.begin(), dims.end() - std::min<std::ptrdiff_t>(2, std::ssize(dims)));
    };
    Dims dims = broadcast(batch(left), batch(right));
    if (left.size() > 1) dims.push_back(left[left.size() - 2]);
    if (right.size() > 1) dims.push_back(right.back());
    return shaped(dims);
  }

  // With three dimensions, the heads lie side by side in the last.
  Tensor attend() const {
    Dims dims = in(0).dims;
    const std::size_t rank = dims.size();
    if (rank < 3 || rank > 4 || in(1).dims.size() != rank || in(2).dims.size() != rank)
      reject("its queries, keys and values must all have 3 dimensions, or all 4");
    const auto heads = [&](const char* name) {
      return rank == 4 ? 1 : std::clamp<std::int64_t>(node_.integer(name, 1), 1, INT16_MAX);
    };
    dims.back() = to_integers({static_cast<double>(in(2).dims.back()) / static_cast<double>(heads("kv_num_heads")) *
                               static_cast<double>(heads("q_num_heads"))})
                      .front();
    return shaped(dims);
  }

  // All the hidden states, the last one, and the last cell state.
  std::vector<Tensor> recur() const {
    const Dims& input = in(0).dims;
    const Dims& recurrence = in(2).dims;
    if (input.size() != 3 || recurrence.size() != 3 || in(1).dims.size() != 3 || in(1).dims[2] != input[2])
      reject("its input and its weights must have 3 dimensions, and the same features");
    const bool is_batch_first = node_.integer("layout", 0) != 0;
    const Tensor last = shaped(is_batch_first ? Dims{input[0], recurrence[0], recurrence[2]}
                                              : Dims{recurrence[0], input[1], recurrence[2]});
    Tensor all = last;
    all.dims.insert(all.dims.begin() + (is_batch_first ? 1 : 0), input[is_batch_first ? 1 : 0]);
    return {all, last, last};
  }

  Tensor range() const {
    const double start = values(0).at(0);
    const double step = values(2).at(0);
    Tensor result = shaped(to_integers({std::max(0.0, std::ceil((values(1).at(0) - start) / step))}));
    if (result.dims[0] > kMostValuesKept) return result;
    result.values.emplace();
    for (std::int64_t index = 0; index < result.dims[0]; ++index)
      result.values->push_back(start + step * static_cast<double>(index));
    return result;
  }

  Tensor resize() const {
    if (node_.numbers.contains("axes") || (inputs_.size() == 1 && !node_.numbers.contains("scales")))
      throw UnknownValue();
    if (has(3)) return shaped(to_integers(values(3)));
    Values sizes = inputs_.size() == 1 ? node_.numbers.at("scales") : values(has(2) ? 2 : 1);
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) sizes[axis] *= static_cast<double>(in(0).dims.at(axis));
    return shaped(to_integers(sizes));
  }

  Tensor reduce() const {
    const bool is_index = type_.starts_with("Arg");
    const Dims axes = is_index ? Dims{node_.integer("axis", 0)} : list(1, "axes");
    if (axes.empty() && node_.integer("noop_with_empty_axes", 0) != 0) return in(0);
    const std::vector<bool> marks = mark_axes(axes, in(0).dims.size());
    Tensor result{{}, in(0).is_float && !is_index};
    for (std::size_t axis = 0; axis < marks.size(); ++axis) {
      const bool is_kept = !axes.empty() && !marks[axis];
      if (is_kept || node_.integer("keepdims", 1) != 0) result.dims.push_back(is_kept ? in(0).dims[axis] : 1);
    }
    if (type_ == "ReduceProd" && in(0).values && marks.size() == 1)
      result.values = {std::accumulate(values(0).begin(), values(0).end(), 1.0, std::multiplies<>())};
    return result;
  }

  Tensor other() const {
    if (!has(0)) throw UnknownValue();
    Dims dims = in(0).dims;
    if (type_ == "Size") return {{}, false, Values{count_of(dims)}};
    if (type_ == "ConstantOfShape")
      return filled(to_integers(values(0)), !node_.tensor || node_.tensor->is_float,
                    node_.tensor ? node_.tensor->values : Values{0});
    if (type_ == "Expand") return filled(broadcast(dims, to_integers(values(1))), in(0).is_float, in(0).values);
    if (type_ == "GatherElements") return shaped(in(1).dims);
    if (type_ == "Flatten") {
      const std::int64_t stated = node_.integer("axis", 1);
      const std::size_t axis = stated == std::ssize(dims) ? stated : axis_of(stated, dims.size());
      return view({product(dims, 0, axis), product(dims, axis, dims.size())});
    }
    if (type_ == "GatherND") {
      Dims result = in(1).dims;
      const std::int64_t used = node_.integer("batch_dims", 0) + result.at(result.size() - 1);
      result.pop_back();
      result.insert(result.end(), dims.begin() + std::clamp<std::int64_t>(used, 0, std::ssize(dims)), dims.end());
      return shaped(result);
    }
    if (!is_among(type_, " GlobalAveragePool GlobalMaxPool Pad Tile ") || has(3)) throw UnknownValue();
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      if (type_ == "Pad") dims[axis] += list(1, "pads").at(axis) + list(1, "pads").at(axis + dims.size());
      if (type_ == "Tile") dims[axis] = to_integers({static_cast<double>(dims[axis]) * values(1).at(axis)}).front();
      if (type_.starts_with("Global") && axis >= 2) dims[axis] = 1;
    }
    return shaped(dims);
  }
};

}  // namespace

std::optional<std::vector<Tensor>> infer_outputs(const Node& node, const Inputs& inputs) {
  try {
    std::vector<Tensor> outputs = Inference(node, inputs).run();
    for (Tensor& output : outputs) {
      if (std::ranges::any_of(output.dims, [](std::int64_t size) { return size < 0; }))
        reject("its output has a negative size");
      if (output.values && static_cast<double>(output.values->size()) != count_of(output.dims)) output.values.reset();
    }
    return outputs;
  } catch (const UnknownValue&) {
    return std::nullopt;
  } catch (const std::out_of_range&) {
    reject("an input or an attribute has too few dimensions");
  }
}

}  // namespace dagcast::onnx_import
