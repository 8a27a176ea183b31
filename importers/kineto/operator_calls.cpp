#include "importers/kineto/operator_calls.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "importers/importer.hpp"

namespace dagcast::kineto {
namespace {

constexpr std::size_t kMostOperatorsAhead = 40;

std::uint64_t elements(const Shape& shape) {
  return static_cast<std::uint64_t>(std::min(element_count(shape), 0x1p62));
}

Shape convolution(const Shape& input, const Shape& weights, const Shape& output) {
  if (input.size() != 4 || weights.size() != 4 || output.size() != 4 || weights[1] == 0 || output[1] != weights[0])
    return {};
  return {input[0],   input[1],   input[2],  input[3],  weights[0],
          weights[2], weights[3], output[2], output[3], input[1] / weights[1]};
}

// Older traces do not give the window, which is then taken to be the stride.
Shape pooling(const Shape& input, const Shape& output, const std::string& window) {
  if (input.size() != 4 || output.size() != 4 || elements(output) == 0) return {};
  const std::uint64_t side =
      window.starts_with('[') ? std::strtoull(window.c_str() + 1, nullptr, 10) : input[2] / output[2];
  return {input[0], input[1], input[2], input[3], side, side, output[2], output[3]};
}

// No operator lists its output, but the next one to read it does.
Shape output_of(const Profile& profile, std::size_t index, std::uint64_t channels) {
  const Operator& own = profile.operators[index];
  for (std::size_t next = index + 1; next < std::min(profile.operators.size(), index + kMostOperatorsAhead); ++next) {
    const Operator& other = profile.operators[next];
    if (other.thread != own.thread || other.start_us < own.end_us) continue;
    for (const Shape& input : other.inputs) {
      if (input.size() == 4 && input[0] == own.inputs[0][0] && input[1] == channels) return input;
    }
  }
  return {};
}

// In all of PyTorch's attention operators, is_causal is the first flag after the dropout's probability.
bool is_causal(const Operator& op) {
  bool is_past_dropout = false;
  for (const std::string& input : op.concrete_inputs) {
    if (is_past_dropout && (input == "True" || input == "False")) return input == "True";
    is_past_dropout |= input.starts_with("0.");
  }
  return false;
}

Call match_operator(const Profile& profile, std::size_t index) {
  const Operator& op = profile.operators[index];
  const std::string& name = profile.names[op.name];
  const auto in = [&](std::size_t position) { return position < op.inputs.size() ? op.inputs[position] : Shape(); };
  const auto concrete = [&](std::size_t position) {
    return position < op.concrete_inputs.size() ? op.concrete_inputs[position] : "";
  };
  const Shape first = in(0);
  if (first.empty() || elements(first) == 0) return {};
  const bool is_image = first.size() == 4;
  const bool is_backward = name.ends_with("backward");
  const Shape flat{elements(first)};
  if (name == "_convolution" && is_image && in(1).size() == 4)
    return {"conv_forward", convolution(first, in(1), output_of(profile, index, in(1)[0]))};
  if (name == "convolution_backward") return {"conv_backward", convolution(in(1), in(2), first)};
  if (name.ends_with("n_convolution_backward")) return {"conv_backward", convolution(first, in(2), in(1))};
  if (has_text(name, "batch_norm") && first.size() > 1)
    return {is_backward ? "batchnorm_backward" : "batchnorm_forward",
            {first[0], first[1], flat[0] / first[0] / first[1]}};
  if (name.starts_with("native_layer_norm"))
    return {is_backward ? "layernorm_backward" : "layernorm_forward", {flat[0] / first.back(), first.back()}};
  if (name == "max_pool2d_with_indices" && is_image)
    return {"maxpool_forward", pooling(first, output_of(profile, index, first[1]), concrete(1))};
  if (name == "max_pool2d_with_indices_backward") return {"maxpool_backward", pooling(in(1), first, concrete(2))};
  if (name == "addmm" && in(1).size() == 2 && in(2).size() == 2)
    return {"dense_forward", {in(1)[0], in(2)[1], in(1)[1]}};
  if (name == "mm" && first.size() == 2 && in(1).size() == 2) return {"gemm", {first[0], in(1)[1], first[1]}};
  if (name == "bmm" && first.size() == 3 && in(1).size() == 3)
    return {"matmul_forward", {first[0], first[1], in(1)[2], first[2]}};
  if (name.starts_with("_softmax"))
    return {has_text(name, "backward") ? "softmax_backward" : "softmax_forward",
            {flat[0] / first.back(), first.back()}};
  // The backward operator's first input is the output's gradient.
  if (const Shape keys = in(is_backward ? 2 : 1);
      name.starts_with("_scaled_dot_product") && is_image && keys.size() == 4)
    return {is_backward ? "attention_backward" : "attention_forward",
            attention_shape(first, keys[2], keys[1], is_causal(op))};
  if ((name == "add" || name == "add_") && in(1) == first) return {"add", flat};
  static const std::map<std::string, std::string> kFlat{{"relu", "relu_forward"},
                                                        {"relu_", "relu_forward"},
                                                        {"threshold_backward", "relu_backward"},
                                                        {"gelu", "gelu_forward"},
                                                        {"gelu_backward", "gelu_backward"},
                                                        {"native_dropout", "dropout_forward"},
                                                        {"native_dropout_backward", "dropout_backward"}};
  return kFlat.contains(name) ? Call{kFlat.at(name), flat} : Call{};
}

}  // namespace

std::optional<Call> identify_call(const Profile& profile, std::size_t index) {
  Call call = match_operator(profile, index);
  if (call.shape.empty() || elements(call.shape) == 0) return std::nullopt;
  return call;
}

}  // namespace dagcast::kineto
