#pragma once

#include <string>
#include <vector>

#include "workloads/training/operator_graph.hpp"

namespace dagcast {

/// A layer as training sees it: which kernels it runs, and what each needs.
struct Layer {
  std::string name;
  std::vector<LayerId> inputs;
  Shape output;      // of one sample: features, tokens x features, or height x width x channels
  Shape dimensions;  // the kernels' shape for one sample; the first grows with the micro-batch

  std::string forward_kernel;   // empty: the output is the input
  std::string backward_kernel;  // empty: the gradient passes through unchanged
  std::string weights_kernel;   // empty: the backward kernel also yields the parameter's gradient
  ParameterId parameter = kNoId;
  bool backward_reads_input = false;
  bool backward_reads_output = false;
  bool weights_reads_input = true;
  bool is_slice = false;  // it reads a part of its input, and other layers read the rest
  // What the forward kernel leaves for the backward one, for each sample.
  std::uint64_t stash_elements = 0;
  Bytes stash_element_bytes = 0;  // 0 for those of the training precision
  LayerNotes notes = {};
  std::string function = {};  // PyTorch's name and arguments for it, as JSON; empty if dagcast cannot run it for real
  // Where a kernel is `communication`.
  Exchange forward_exchange = {};
  Exchange backward_exchange = {};

  // A split layer runs one task for each slice of its output channels.
  std::uint32_t split = 1;
  std::size_t channel_dimension = 0;  // which of `dimensions` the slices divide
  bool mixes_channels = false;        // each slice needs the whole input
};

struct Window {
  Shape size{1, 1};  // height x width, as are the others
  Shape stride{1, 1};
  Shape padding{0, 0};

  static Window square(std::uint64_t size, std::uint64_t stride, std::uint64_t padding) {
    return {{size, size}, {stride, stride}, {padding, padding}};
  }
};

/// A network, built layer by layer with shape inference. Layer 0 is the input, and the last one feeds the loss.
/// Each method returns the new layer, or raises InputError if the shapes do not fit.
class LayerGraph {
 public:
  static constexpr LayerId kInput = 0;

  static LayerGraph of_values(const Shape& sample);
  static LayerGraph of_tokens(std::uint64_t sequence);

  /// The same input and parameters, for a pass to append the layers to.
  LayerGraph without_layers() const;

  LayerId convolution(const std::string& name, LayerId input, std::uint64_t filters, const Window& window, bool bias,
                      std::uint64_t groups = 1);
  /// Flattens an image; applies to each token of a sequence.
  LayerId dense(const std::string& name, LayerId input, std::uint64_t outputs, bool bias);
  /// A dense layer without bias that uses the weights of an earlier layer.
  LayerId tied_dense(const std::string& name, LayerId input, LayerId owner);
  LayerId bias(const std::string& name, LayerId input);
  LayerId batch_norm(const std::string& name, LayerId input);
  LayerId layer_norm(const std::string& name, LayerId input);
  LayerId relu(const std::string& name, LayerId input);
  LayerId gelu(const std::string& name, LayerId input);
  LayerId dropout(const std::string& name, LayerId input);
  LayerId max_pool(const std::string& name, LayerId input, const Window& window);
  LayerId average_pool(const std::string& name, LayerId input, const Window& window);
  LayerId global_average_pool(const std::string& name, LayerId input);
  LayerId flatten(const std::string& name, LayerId input);
  LayerId add(const std::string& name, LayerId first, LayerId second);
  LayerId concatenate(const std::string& name, const std::vector<LayerId>& inputs);
  LayerId embedding(const std::string& name, LayerId input, std::uint64_t vocabulary, std::uint64_t features);
  LayerId position_embedding(const std::string& name, LayerId input, std::uint64_t positions);
  /// Causal. The input holds queries, keys and values side by side.
  LayerId attention(const std::string& name, LayerId input, std::uint64_t heads);

  /// For those who work out the shapes themselves. The layer gets a parameter of its own if it has elements.
  LayerId append(Layer layer, double parameter_elements) { return finish(std::move(layer), parameter_elements); }

  /// Runs a convolution, bias or pooling layer as `parts` tasks.
  void split(LayerId id, std::uint32_t parts);

  /// When it submits by layer, the application pauses ahead of this layer's backward tasks, to clear a buffer as large
  /// as the layer's output for the batch.
  void pause_before_backward(LayerId id) { layers_.at(id).notes.pauses_backward = true; }

  /// The layers that are added from now on belong to this block, or with kNoId to none.
  void enter_block(std::uint32_t block) { block_ = block; }
  Layer& layer(LayerId id) { return layers_.at(id); }
  Parameter& parameter(ParameterId id) { return parameters_.at(id); }

  const std::vector<Layer>& layers() const { return layers_; }
  const std::vector<Parameter>& parameters() const { return parameters_; }
  std::uint64_t parameter_count() const;
  bool takes_tokens() const { return takes_tokens_; }

 private:
  /// A layer with the forward and backward kernels of `family`, and an output like its input.
  Layer start(const std::string& name, LayerId input, const std::string& family) const;
  LayerId finish(Layer layer, double parameter_elements = 0);
  LayerId per_element(const std::string& name, LayerId input, const std::string& family);
  LayerId pool(const std::string& name, LayerId input, const std::string& family, const Window& window);
  const Shape& shape_of(LayerId layer, std::size_t rank, std::string_view form) const;

  std::vector<Layer> layers_;
  std::vector<Parameter> parameters_;
  bool takes_tokens_ = false;
  std::uint32_t block_ = kNoId;
};

}  // namespace dagcast
