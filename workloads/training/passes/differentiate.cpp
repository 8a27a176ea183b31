#include <algorithm>
#include <utility>

#include "workloads/training/passes.hpp"

namespace dagcast {
namespace {

using enum AccessMode;
using Phase = Operator::Phase;

/// A layer's tensor, with an entry for each operator that writes a slice of it.
using Slices = std::vector<TensorId>;

constexpr Bytes kIndexBytes = 4;

class Differentiator {
 public:
  Differentiator(const LayerGraph& network, const TrainingPlan& plan)
      : network_(network),
        layers_(network.layers()),
        plan_(plan),
        outputs_(layers_.size()),
        stashes_(layers_.size()),
        gradients_(layers_.size()) {}

  OperatorGraph run() && {
    add_inputs();
    const auto last = static_cast<LayerId>(layers_.size() - 1);
    for (LayerId id = 1; id <= last; ++id) add_forward(id);
    graph_.outputs = outputs_[last];
    add_loss(last);
    for (LayerId id = last; id > 0; --id) add_backward(id);
    return std::move(graph_);
  }

 private:
  void add_inputs() {
    const Shape& sample = layers_.front().output;
    if (network_.takes_tokens() || sample.size() == 2) graph_.tokens_per_sample = sample.front();
    for (const Layer& layer : layers_) graph_.layers.push_back(layer.notes);
    outputs_.front() = {graph_.add({.name = "input",
                                    .shape = per_sample(sample),
                                    .kind = TensorKind::samples,
                                    .element_bytes = network_.takes_tokens() ? kIndexBytes : 0,
                                    .channels = sample.back()})};
    graph_.parameters = network_.parameters();
    for (ParameterId id = 0; id < graph_.parameters.size(); ++id) {
      weights_.emplace_back();
      weight_gradients_.emplace_back();
      for (std::uint32_t part = 0; part < graph_.parameters[id].parts; ++part) {
        weights_.back().push_back(graph_.add({.kind = TensorKind::weights, .parameter = id, .part = part}));
        weight_gradients_.back().push_back(graph_.add({.kind = TensorKind::gradients, .parameter = id, .part = part}));
      }
    }
  }

  Slices new_tensor(LayerId like, const char* suffix, std::uint32_t parts) {
    const Layer& layer = layers_[like];
    Slices slices;
    for (std::uint32_t part = 0; part < parts; ++part) {
      slices.push_back(graph_.add({.name = layer.name + suffix,
                                   .shape = per_sample({layer.notes.output_elements / parts}),
                                   .part = parts > 1 ? part : kNoId,
                                   .channels = layer.output.back() / parts,
                                   .is_split = layer.notes.is_split}));
    }
    return slices;
  }

  void begin(LayerId id, Phase phase, const char* suffix, const std::string& kernel, Shape shape,
             std::uint32_t part = 0, std::uint32_t parts = 1) {
    if (parts > 1) shape[layers_[id].channel_dimension] /= parts;
    graph_.operators.push_back(
        {layers_[id].name + suffix, kernel, per_sample(shape), phase, id, {}, parts > 1 ? part : kNoId});
  }

  // An operator that works on one slice takes just that slice of a tensor that is cut the same way, and all of any
  // other.
  void use(const Slices& slices, Role role, AccessMode mode, std::uint32_t part = 0, std::uint32_t parts = 1) {
    for (std::size_t index = 0; index < slices.size(); ++index) {
      if (parts == 1 || slices.size() != parts || index == part)
        graph_.operators.back().uses.push_back({slices[index], mode, role});
    }
  }

  void add_forward(LayerId id) {
    const Layer& layer = layers_[id];
    if (layer.forward_kernel.empty()) {
      outputs_[id] = outputs_[layer.inputs[0]];
      return;
    }
    outputs_[id] = new_tensor(id, ".output", layer.split);
    if (layer.stash_elements > 0)
      stashes_[id] = {graph_.add({.name = layer.name + ".stash",
                                  .shape = per_sample({layer.stash_elements}),
                                  .element_bytes = layer.stash_element_bytes})};
    for (std::uint32_t part = 0; part < layer.split; ++part) {
      begin(id, Phase::forward, ":forward", layer.forward_kernel, layer.dimensions, part, layer.split);
      graph_.operators.back().exchange = layer.forward_exchange;
      for (std::size_t i = 0; i < layer.inputs.size(); ++i)
        use(outputs_[layer.inputs[i]], nth(Role::input, i), read, part, layer.mixes_channels ? 1 : layer.split);
      if (layer.parameter != kNoId) use(weights_[layer.parameter], Role::weights, read, part, layer.split);
      use(outputs_[id], Role::output, write, part, layer.split);
      use(stashes_[id], Role::unnamed, write);
    }
  }

  // Each rank has a part of the classes, so they agree on three numbers for each row.
  Slices reduce_statistics(LayerId last, std::uint64_t rows) {
    Slices statistics;
    for (const std::string name : {"loss.largest", "loss.target", "loss.sum"}) {
      statistics.push_back(
          graph_.add({name, per_sample({rows}), TensorKind::activations, element_bytes(Precision::fp32)}));
      graph_.operators.push_back(
          exchange_beside({.phase = Phase::loss, .layer = last}, name + ":all_reduce",
                          {Collective::Kind::all_reduce, Axis::tensor, element_bytes(Precision::fp32)},
                          per_sample({rows}), {{statistics.back(), write}}));
    }
    return statistics;
  }

  // An image or a vector is one row, and a sequence has one for each token.
  void add_loss(LayerId last) {
    const Shape& output = layers_[last].output;
    const std::uint64_t elements = layers_[last].notes.output_elements;
    const std::uint64_t rows = output.size() == 2 ? output[0] : 1;
    const bool is_in_place = plan_.loss == Loss::in_place && layers_[last].forward_kernel == "dense_forward";
    gradients_[last] = {{is_in_place ? outputs_[last] : new_tensor(last, ".gradient", 1)}};
    const bool is_sum = plan_.loss == Loss::sum;
    const Slices statistics = plan_.mesh.tensor > 1 && !is_sum ? reduce_statistics(last, rows) : Slices();
    graph_.operators.push_back(
        {"loss", is_sum ? "elementwise_forward" : (plan_.loss == Loss::eager ? "eager_cross_entropy" : "cross_entropy"),
         per_sample(is_sum ? Shape{elements} : Shape{rows, elements / rows}), Phase::loss, last});
    if (!is_in_place) use(outputs_[last], Role::input, read);
    use(statistics, Role::unnamed, read);
    if (!is_sum)
      use({graph_.add({"labels", per_sample({rows}), TensorKind::samples, kIndexBytes})}, Role::labels, read);
    use(gradients_[last][0].slices, Role::input_gradient, is_in_place ? update : write);
    if (plan_.loss != Loss::eager || plan_.precision == Precision::fp64) return;
    // The logarithms of the probabilities, and their gradient, are kept in fp32 beside the logits.
    graph_.operators.back().precision = Precision::fp32;
    const std::uint64_t copies = element_bytes(plan_.precision) < element_bytes(Precision::fp32) ? 2 : 1;
    use({graph_.add({"loss.scratch", per_sample({elements * copies}), TensorKind::activations,
                     element_bytes(Precision::fp32)})},
        Role::unnamed, write);
  }

  Slices sum_gradients(LayerId id) {
    const std::vector<Contribution>& contributions = gradients_[id];
    const Shape flat{layers_[id].notes.output_elements};
    if (contributions[0].is_slice) {
      begin(id, Phase::backward, ":sum", "concat_forward", flat);
      for (const Contribution& part : contributions) use(part.slices, Role::unnamed, read);
      Slices whole = new_tensor(id, ".gradient", 1);
      use(whole, Role::output, write);
      return whole;
    }
    Slices sum = contributions[0].slices;
    for (std::size_t i = 1; i < contributions.size(); ++i) {
      begin(id, Phase::backward, ":sum", "add", flat);
      use(sum, Role::input, read);
      use(contributions[i].slices, nth(Role::input, 1), read);
      sum = new_tensor(id, ".gradient", 1);
      use(sum, Role::output, write);
    }
    return sum;
  }

  void add_backward(LayerId id) {
    if (gradients_[id].empty()) return;
    const Slices gradient = sum_gradients(id);
    // PyTorch computes the input's gradient first, and DAHL, which goes by layer, the weights'.
    const bool weights_go_first = plan_.is_by_layer;
    if (!weights_go_first) add_input_backward(id, gradient);
    if (!layers_[id].weights_kernel.empty()) add_weights_backward(id, gradient);
    if (weights_go_first) add_input_backward(id, gradient);
  }

  // A split convolution's filters are apart, but every one of them adds to the gradient of the whole input.
  void add_input_backward(LayerId id, const Slices& gradient) {
    const Layer& layer = layers_[id];
    const std::uint32_t parts = layer.backward_kernel.empty() ? 0 : (layer.mixes_channels ? 1 : layer.split);
    std::vector<Slices> results;
    for (const LayerId input : layer.inputs) {
      results.push_back(parts == 0 ? gradient : new_tensor(layer.is_slice ? id : input, ".gradient", parts));
      gradients_[input].push_back({results.back(), layer.is_slice});
    }
    for (std::uint32_t part = 0; part < parts; ++part) {
      begin(id, Phase::backward, ":backward", layer.backward_kernel, layer.dimensions, part, parts);
      graph_.operators.back().exchange = layer.backward_exchange;
      use(gradient, Role::output_gradient, read, part, parts);
      for (std::size_t i = 0; i < layer.inputs.size() && layer.backward_reads_input; ++i)
        use(outputs_[layer.inputs[i]], nth(Role::input, i), read, part, parts);
      if (layer.backward_reads_output) use(outputs_[id], Role::output, read, part, parts);
      use(stashes_[id], Role::unnamed, read);
      if (layer.parameter != kNoId) use(weights_[layer.parameter], Role::weights, read);
      for (std::size_t i = 0; i < results.size(); ++i)
        use(results[i], nth(Role::input_gradient, i), write, part, parts);
      if (layer.parameter != kNoId && layer.weights_kernel.empty())
        use(weight_gradients_[layer.parameter], Role::weights_gradient, write);
    }
  }

  void add_weights_backward(LayerId id, const Slices& gradient) {
    const Layer& layer = layers_[id];
    const std::uint32_t parts = layer.mixes_channels ? layer.split : 1;
    for (std::uint32_t part = 0; part < parts; ++part) {
      begin(id, Phase::weights, ":weights", layer.weights_kernel, layer.dimensions, part, parts);
      use(gradient, Role::output_gradient, read, part, parts);
      if (layer.weights_reads_input) use(outputs_[layer.inputs[0]], Role::input, read);
      use(weight_gradients_[layer.parameter], Role::weights_gradient, write, part, parts);
    }
  }

  /// What one reader of a tensor adds to its gradient.
  struct Contribution {
    Slices slices;
    bool is_slice = false;
  };

  const LayerGraph& network_;
  const std::vector<Layer>& layers_;
  const TrainingPlan& plan_;
  OperatorGraph graph_;
  std::vector<Slices> weights_;  // by parameter, as is the next
  std::vector<Slices> weight_gradients_;
  std::vector<Slices> outputs_;  // by layer, as are the next two
  std::vector<Slices> stashes_;
  std::vector<std::vector<Contribution>> gradients_;
};

}  // namespace

OperatorGraph differentiate(const LayerGraph& network, const TrainingPlan& plan) {
  return Differentiator(network, plan).run();
}

}  // namespace dagcast
