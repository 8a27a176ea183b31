#include <algorithm>
#include <map>
#include <utility>

#include "core/graph/annotations.hpp"
#include "workloads/training/passes.hpp"

namespace dagcast {
namespace {

using Kind = Collective::Kind;

/// Which part of a layer's output one rank has.
enum class Layout : std::uint8_t { whole, rows, features, heads };

bool is_inner(Layout layout) { return layout >= Layout::features; }

class LayerSplitter {
 public:
  LayerSplitter(const LayerGraph& network, const TrainingPlan& plan)
      : network_(network),
        plan_(plan),
        ranks_(plan.mesh.tensor),
        split_(network.without_layers()),
        feeds_softmax_(network.layers().size()) {
    const std::vector<Layer>& layers = network.layers();
    if (plan.is_sequence_parallel && !network.takes_tokens() && layers.front().output.size() != 2)
      reject("sequence_parallel: the network's samples are no sequences");
    for (LayerId id = 1; id < layers.size(); ++id) {
      const Layer& layer = layers[id];
      if (layer.forward_kernel == "softmax_forward") feeds_softmax_[layer.inputs[0]] = layer.notes.block != kNoId;
      if (layer.forward_kernel == "dense_forward")
        head_ = network.takes_tokens() && layer.notes.block == kNoId ? id : kNoId;
      if (const KernelInfo* kernel = find_kernel(layer.forward_kernel);
          kernel != nullptr && kernel->family == KernelFamily::attention)
        require_whole_heads(layer.dimensions[1], layer.dimensions[layer.dimensions.size() > 4 ? 5 : 1], plan.mesh);
    }
    if (plan.mesh.expert_parallel > 1 && std::ranges::count(layers, "experts_forward", &Layer::forward_kernel) == 0)
      reject("expert_parallel: the network has no experts");
  }

  LayerGraph run() && {
    for (LayerId id = 1; id < network_.layers().size(); ++id) {
      Layer layer = network_.layers()[id];
      layer.function.clear();
      for (LayerId& input : layer.inputs) input = ids_[input];
      const std::string_view kernel = layer.forward_kernel;
      const bool is_product =
          (kernel == "dense_forward" && !feeds_softmax_[id]) || (kernel == "conv_forward" && layer.dimensions[9] == 1);
      ids_.push_back(kernel == "embedding_forward"    ? add_embedding(layer)
                     : kernel == "experts_forward"    ? add_experts(layer)
                     : is_product && layer.split == 1 ? add_product(layer, id == head_)
                                                      : add_local(layer));
    }
    return std::move(split_);
  }

 private:
  std::uint64_t share(std::uint64_t size) const { return (size + ranks_ - 1) / ranks_; }
  std::uint64_t padded_share(std::uint64_t vocabulary) const {
    const std::uint64_t multiple = plan_.vocabulary_multiple;
    return (share(vocabulary) + multiple - 1) / multiple * multiple;
  }

  void shrink_parameter(const Layer& layer, std::uint64_t kept, std::uint64_t all) {
    if (layer.parameter == kNoId) return;
    const auto elements = static_cast<double>(network_.parameters()[layer.parameter].elements);
    split_.parameter(layer.parameter).elements =
        static_cast<std::uint64_t>(std::ceil(elements / static_cast<double>(all) * static_cast<double>(kept)));
  }

  LayerId append(const Layer& layer, Layout layout) {
    const LayerId id = split_.append(layer, 0);
    layouts_[id] = ranks_ > 1 ? layout : Layout::whole;
    split_.layer(id).notes.is_split = layouts_[id] != Layout::whole;
    if (!layer.inputs.empty()) is_dispatched_[id] = std::as_const(is_dispatched_)[layer.inputs[0]];
    return id;
  }

  /// A layer that only communicates, in either direction or both. `whole` is the shape of the whole buffer.
  static Layer exchange(const Layer& neighbour, const char* suffix, LayerId input, const Shape& whole, Exchange forward,
                        Exchange backward) {
    return {.name = neighbour.name + suffix,
            .inputs = {input},
            .output = whole,
            .dimensions = {static_cast<std::uint64_t>(element_count(whole))},
            .forward_kernel = std::string(forward ? kCommunication : ""),
            .backward_kernel = std::string(backward ? kCommunication : ""),
            .notes = {neighbour.notes.block},
            .forward_exchange = forward,
            .backward_exchange = backward};
  }

  Shape whole_shape(LayerId id) const {
    Shape shape = split_.layers()[id].output;
    if (layouts_[id] != Layout::whole) (layouts_[id] == Layout::rows ? shape.front() : shape.back()) *= ranks_;
    return shape;
  }

  // Every rank needs all of the input, and adds a part to its gradient. Readers of one input share this layer.
  LayerId open_to_all(const Layer& reader, LayerId input) {
    if (ranks_ == 1) return input;
    const auto [entry, is_new] = opened_.try_emplace(input);
    if (!is_new) return entry->second;
    const bool is_whole = layouts_[input] == Layout::whole;
    Layer layer = exchange(reader, is_whole ? ".fan_out" : ".gather", input, whole_shape(input),
                           {is_whole ? Kind::none : Kind::all_gather, Axis::tensor},
                           {is_whole ? Kind::all_reduce : Kind::reduce_scatter, Axis::tensor});
    // The gathered rows are not kept: the backward pass gathers them again.
    if (layouts_[input] == Layout::rows) layer.notes.region = Region::gathered;
    return entry->second = append(layer, Layout::whole);
  }

  // Each rank has a part of a sum.
  LayerId add_up(const Layer& partial, LayerId input) {
    if (ranks_ == 1) return input;
    const bool scatters = plan_.is_sequence_parallel && partial.output.size() == 2;
    Layer layer = exchange(partial, scatters ? ".scatter" : ".all_reduce", input, partial.output,
                           {scatters ? Kind::reduce_scatter : Kind::all_reduce, Axis::tensor},
                           {scatters ? Kind::all_gather : Kind::none, Axis::tensor});
    if (scatters) layer.output.front() = share(layer.output.front());
    return append(layer, scatters ? Layout::rows : Layout::whole);
  }

  LayerId add_embedding(Layer layer) {
    const std::uint64_t vocabulary = std::exchange(layer.dimensions[2], padded_share(layer.dimensions[2]));
    shrink_parameter(layer, layer.dimensions[2], vocabulary);
    return add_up(layer, append(layer, Layout::whole));
  }

  // Products take turns: one shares out its outputs, and the next its inputs, so only that one needs a sum.
  LayerId add_product(Layer layer, bool is_head) {
    const bool is_convolution = layer.forward_kernel == "conv_forward";
    const bool sums = is_inner(layouts_[layer.inputs[0]]) && !is_head;
    std::uint64_t& side = layer.dimensions[sums ? (is_convolution ? 1 : 2) : (is_convolution ? 4 : 1)];
    const std::uint64_t all = std::exchange(side, is_head ? padded_share(side) : share(side));
    shrink_parameter(layer, side, all);
    if (sums) return add_up(layer, append(layer, Layout::whole));
    layer.output.back() = side;
    layer.inputs[0] = open_to_all(layer, layer.inputs[0]);
    return append(layer, Layout::features);
  }

  // Tokens are spread evenly, so a rank's experts get as many rows from the others as it sends to them.
  LayerId add_experts(Layer layer) {
    const std::uint32_t sharers = plan_.mesh.expert_parallel;
    const std::uint64_t experts = layer.dimensions[3];
    if (experts % sharers != 0)
      reject("expert_parallel: {} does not divide the {} experts; the nearest that do: {}", sharers, experts,
             nearest_expert_plans(plan_.mesh, experts));
    const auto swap_rows = [&](const char* suffix, LayerId input) {
      const Exchange swap{Kind::all_to_all, Axis::experts};
      return sharers == 1
                 ? input
                 : append(exchange(layer, suffix, input, split_.layers()[input].output, swap, swap), layouts_[input]);
    };
    const bool is_first = std::as_const(is_dispatched_)[layer.inputs[0]] == 0;
    if (is_first) layer.inputs[0] = swap_rows(".to_experts", layer.inputs[0]);
    layer.dimensions[3] /= sharers;
    LayerId id = add_product(layer, false);
    Parameter& parameter = split_.parameter(layer.parameter);
    parameter.elements /= sharers;
    if (sharers > 1) parameter.copies = Axis::expert_replicas;
    if (!is_first) id = swap_rows(".from_experts", id);
    is_dispatched_[id] = is_first ? 1 : 0;
    return id;
  }

  /// Which of the kernel's dimensions shrink if it works on a part of its input; none if it needs the whole.
  static std::vector<std::size_t> shrinking_dimensions(const Layer& layer, Layout layout) {
    const KernelInfo* kernel = find_kernel(layer.forward_kernel);
    if (kernel == nullptr || layer.split > 1) return {};
    const std::string_view form = kernel->dimensions;
    const Shape& sizes = layer.dimensions;
    if (form == "E") return {0};
    if (layout == Layout::rows) {
      if (form == "NxCxL") return {sizes[2] == 1 ? std::size_t{1} : 2};
      return form == "MxC" || form == "MxNxK" ? std::vector<std::size_t>{0} : std::vector<std::size_t>();
    }
    if (kernel->family == KernelFamily::attention)
      return sizes.size() > 4 ? std::vector<std::size_t>{1, 5} : std::vector<std::size_t>{1};
    if (form == "BxMxNxK" || (form == "MxC" && (layout == Layout::heads || sizes[1] < layer.output.back()))) return {0};
    if (form.starts_with("NxC") && kernel->family != KernelFamily::convolution) return {1};
    return {};
  }

  LayerId add_local(Layer layer) {
    Layout layout = layouts_[layer.inputs[0]];
    const bool agree = std::ranges::all_of(layer.inputs, [&](LayerId input) {
      return layouts_[input] == layout || (is_inner(layouts_[input]) && is_inner(layout));
    });
    const std::vector<std::size_t> shrinking = shrinking_dimensions(layer, layout);
    if (!agree || layout == Layout::whole || (shrinking.empty() && !layer.forward_kernel.empty())) {
      for (LayerId& input : layer.inputs) input = gather(layer, input);
      return append(layer, Layout::whole);
    }
    if (layer.forward_kernel == "matmul_forward") layout = Layout::heads;
    for (const std::size_t index : shrinking) layer.dimensions[index] = share(layer.dimensions[index]);
    if (is_inner(layout) && !shrinking.empty() && shrinking.front() == 1) shrink_parameter(layer, 1, ranks_);
    std::uint64_t& side =
        layout == Layout::rows || layer.output.back() % ranks_ != 0 ? layer.output.front() : layer.output.back();
    side = share(side);
    layer.stash_elements = share(layer.stash_elements);
    return append(layer, layout);
  }

  // For a layer that every rank computes whole. On the way back, each takes its own part of the gradient.
  LayerId gather(const Layer& reader, LayerId input) {
    if (layouts_[input] == Layout::whole) return input;
    const auto [entry, is_new] = gathered_.try_emplace(input);
    if (!is_new) return entry->second;
    Layer layer = exchange(reader, ".gather", input, whole_shape(input), {Kind::all_gather, Axis::tensor}, {});
    layer.backward_kernel = "concat_backward";
    return entry->second = append(layer, Layout::whole);
  }

  const LayerGraph& network_;
  const TrainingPlan& plan_;
  std::uint64_t ranks_;
  LayerGraph split_;
  std::vector<bool> feeds_softmax_;  // as a router does, which every rank keeps whole
  LayerId head_ = kNoId;
  std::vector<LayerId> ids_{LayerGraph::kInput};
  // These are by the new layers.
  IdTable<Layout> layouts_;
  IdTable<std::uint8_t> is_dispatched_;
  std::map<LayerId, LayerId> opened_;
  std::map<LayerId, LayerId> gathered_;
};

}  // namespace

LayerGraph split_layers(const LayerGraph& network, const TrainingPlan& plan) {
  return LayerSplitter(network, plan).run();
}

}  // namespace dagcast
