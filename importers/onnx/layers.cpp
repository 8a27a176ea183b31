#include "importers/onnx/layers.hpp"

#include <algorithm>
#include <cmath>

namespace dagcast::onnx_import {
namespace {

std::uint64_t whole(double count) { return static_cast<std::uint64_t>(std::clamp(std::ceil(count), 1.0, 0x1p62)); }

// The sides after the channels, as a height and a width.
Shape plane(const Dims& dims, std::size_t first = 2) {
  if (dims.size() <= first) return {1, 1};
  return {whole(count_of({dims.begin() + static_cast<std::ptrdiff_t>(first), dims.end() - 1})),
          whole(static_cast<double>(dims.back()))};
}

class LayerMaker {
 public:
  explicit LayerMaker(const Step& step) : step_(step), type_(step.node.type), output_(step.outputs.front().dims) {}

  Layer make() && {
    const auto last = whole(output_.empty() ? 1 : static_cast<double>(output_.back()));
    // The loss takes a sequence's last dimension for its classes.
    layer_.name = step_.node.name;
    layer_.output = output_.size() == 3 && per_sample(output_) % last == 0 ? Shape{per_sample(output_) / last, last}
                                                                           : Shape{per_sample(output_)};
    const bool is_view = is_among(type_, " Cast CastLike Expand Flatten Identity Reshape Squeeze Unsqueeze ");
    if (is_view && count_of(in(0)) == count_of(output_)) return std::move(layer_);
    if (!choose_product() && !choose_by_channel() && !choose_by_element()) choose_by_bytes();
    return std::move(layer_);
  }

 private:
  const Dims& in(std::size_t index) const {
    static const Dims kNone;
    return index < step_.inputs.size() && step_.inputs[index] != nullptr ? step_.inputs[index]->dims : kNone;
  }
  std::uint64_t per_sample(const Dims& dims, double divisor = 1) const {
    return whole(count_of(dims) / step_.batch / std::max(1.0, divisor));
  }
  static std::uint64_t size(const Dims& dims, std::size_t axis) { return whole(static_cast<double>(dims.at(axis))); }

  bool use(const std::string& family, Shape dimensions, bool reads_input = false, bool reads_output = false) {
    layer_.forward_kernel = family + "_forward";
    layer_.backward_kernel = family + "_backward";
    layer_.dimensions = std::move(dimensions);
    layer_.backward_reads_input = reads_input;
    layer_.backward_reads_output = reads_output;
    return true;
  }

  bool choose_product() {
    const auto activations = std::ranges::count(step_.is_activation, true);
    if (type_ == "Conv" || type_ == "ConvTranspose") {
      // A transposed convolution is the backward pass of the convolution from its output to its input.
      const Dims& wide = type_ == "Conv" ? in(0) : output_;
      const Dims& narrow = type_ == "Conv" ? output_ : in(0);
      layer_.weights_kernel = "conv_weights";
      use("conv", {per_sample({wide[0]}), size(wide, 1), plane(wide)[0], plane(wide)[1], size(narrow, 1),
                   plane(in(1))[0], plane(in(1))[1], plane(narrow)[0], plane(narrow)[1],
                   whole(static_cast<double>(step_.node.integer("group", 1)))});
      if (type_ != "Conv") std::swap(layer_.forward_kernel, layer_.backward_kernel);
      return true;
    }
    if (type_ == "Attention") return choose_attention();
    // Each step multiplies the input and the hidden state, side by side, by the weights of all the gates.
    if (is_among(type_, " GRU LSTM RNN ")) {
      layer_.weights_kernel = "dense_weights";
      layer_.output = {per_sample(output_)};
      return use("dense",
                 {per_sample({in(0)[0], in(0)[1], in(1)[0]}), size(in(1), 1), size(in(1), 2) + size(in(2), 2)});
    }
    if (type_ == "Gather" && !step_.is_activation[0] && in(0).size() == 2) {
      use("embedding", {per_sample(in(1)), size(in(0), 1), size(in(0), 0)});
      layer_.backward_kernel.clear();
      layer_.weights_kernel = "embedding_weights";
      return true;
    }
    if (type_ != "Gemm" && type_ != "MatMul") return false;
    const std::uint64_t depth = size(in(0), in(0).size() - (step_.node.integer("transA", 0) != 0 ? 2 : 1));
    const std::uint64_t columns = in(1).size() > 1 ? size(output_, output_.size() - 1) : 1;
    if (activations == 1 && step_.is_activation[0] && in(1).size() <= 2) {
      layer_.weights_kernel = "dense_weights";
      return use("dense", {per_sample(output_, static_cast<double>(columns)), columns, depth});
    }
    if (activations == 1 && !step_.is_activation[0] && in(0).size() == 2) {
      const std::uint64_t outputs = whole(count_of(in(0)) / static_cast<double>(depth));
      layer_.weights_kernel = "dense_weights";
      return use("dense", {per_sample(output_, static_cast<double>(outputs)), outputs, depth});
    }
    const std::uint64_t rows = output_.size() > 2 ? size(output_, output_.size() - 2) : 1;
    return use("matmul", {per_sample(output_, static_cast<double>(rows * columns)), rows, columns, depth}, true);
  }

  // Values of another width than the keys count as their mean. Earlier keys, as in decoding, are all seen.
  bool choose_attention() {
    const bool is_split = in(0).size() == 4;
    const auto heads = [&](std::size_t input, const char* name) {
      return is_split ? size(in(input), 1) : whole(static_cast<double>(step_.node.integer(name, 1)));
    };
    const auto tokens = [&](std::size_t input) { return size(in(input), in(input).size() - 2); };
    const std::uint64_t key_heads = heads(1, "kv_num_heads");
    const std::uint64_t features =
        whole(static_cast<double>(in(1).back() + in(2).back()) / 2 / static_cast<double>(is_split ? 1 : key_heads));
    const bool has_past = in(4).size() == 4 && in(4)[2] > 0;
    const Shape queries{per_sample({in(0)[0]}), heads(0, "q_num_heads"), tokens(0), features};
    return use("attention",
               attention_shape(queries, tokens(1) + (has_past ? tokens(4) : 0), key_heads,
                               step_.node.integer("is_causal", 0) != 0 && !has_past),
               true, true);
  }

  bool choose_by_channel() {
    const Dims& input = in(0);
    if (input.size() < 2 || count_of(input) == 0) return false;
    const std::uint64_t last = size(input, input.size() - 1);
    if (is_among(type_, " BatchNormalization GroupNormalization InstanceNormalization "))
      return use("batchnorm", {per_sample({input[0]}), size(input, 1), plane(input)[0] * plane(input)[1]}, true);
    if (is_among(type_, " LayerNormalization RMSNormalization "))
      return use("layernorm", {per_sample(input, static_cast<double>(last)), last}, true);
    if (is_among(type_, " Softmax LogSoftmax "))
      return use("softmax", {per_sample(input, static_cast<double>(last)), last}, false, true);
    if (!is_among(type_, " AveragePool GlobalAveragePool GlobalMaxPool MaxPool ")) return false;
    const Shape window = type_.starts_with("Global") ? plane(input) : plane(step_.node.integers("kernel_shape"), 0);
    const bool is_max = type_.ends_with("MaxPool");
    return use(is_max ? "maxpool" : "avgpool",
               {per_sample({input[0]}), size(input, 1), plane(input)[0], plane(input)[1], window[0], window[1],
                plane(output_)[0], plane(output_)[1]},
               is_max, is_max);
  }

  bool choose_by_element() {
    const Shape flat{per_sample(output_)};
    if (type_ == "Relu") return use("relu", flat, false, true);
    if (type_ == "Gelu") return use("gelu", flat, true);
    if (type_ == "Dropout") return use("dropout", flat);
    if (is_among(type_, " Concat Gather Pad Slice Transpose ")) return use("concat", flat);
    if (!is_among(type_, " Add Sub Sum ") || step_.inputs.size() != 2) return false;
    const bool both = step_.is_activation[0] && step_.is_activation[1];
    if (both && count_of(in(0)) != count_of(in(1))) return false;
    // The gradient passes through.
    const std::uint64_t added = std::min(flat[0], whole(count_of(in(step_.is_activation[0] ? 1 : 0))));
    layer_.forward_kernel = both ? "add" : "bias_forward";
    layer_.dimensions = both ? flat : Shape{1, added, flat[0] / added};
    layer_.weights_kernel = both ? "" : "bias_weights";
    layer_.weights_reads_input = false;
    return true;
  }

  // The kernel reads one value and writes one for each of its elements.
  void choose_by_bytes() {
    double elements = 0;
    for (std::size_t input = 0; input < step_.inputs.size(); ++input)
      elements += step_.is_activation[input] ? count_of(in(input)) : 0;
    double written = 0;
    for (const Tensor& output : step_.outputs) written += count_of(output.dims);
    if (step_.outputs.size() > 1) layer_.output = {whole(written / step_.batch)};
    use("elementwise", {whole((elements + written) / 2 / step_.batch)}, type_ != "Split");
  }

  const Step& step_;
  const std::string& type_;
  const Dims& output_;
  Layer layer_;
};

}  // namespace

Layer layer_for(const Step& step) { return LayerMaker(step).make(); }

bool takes_parameter(const Node& node, std::size_t input) {
  // A batch normalisation's last two are running statistics.
  if (node.type == "BatchNormalization") return input < 3;
  if (is_among(node.type, " GRU LSTM RNN ")) return input < 4 || input == 7;  // not the lengths or the first states
  return !is_among(node.type, " Attention Clip Dropout Pad Pow Resize RotaryEmbedding Upsample Where ");
}

}  // namespace dagcast::onnx_import
