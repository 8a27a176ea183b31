#include "workloads/files/network_file.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "core/registry.hpp"
#include "core/units.hpp"
#include "workloads/training/training_graph.hpp"

namespace dagcast {
namespace {

using LayerIds = std::map<std::string, LayerId>;

LayerId named_layer(const LayerIds& ids, const Field& name) {
  const auto found = ids.find(name.text());
  if (found != ids.end()) return found->second;
  std::vector<std::string> known;
  for (const auto& entry : ids) known.push_back(entry.first);
  name.fail(unknown_name("earlier layer", name.text(), known));
}

/// One item of `layers:`. Its settings are read first, so that only shape errors lack a place of their own.
struct Entry {
  Field field;
  std::string name;
  std::vector<LayerId> inputs;
  std::map<std::string, std::uint64_t> numbers;
  Window window;
  bool bias = true;
  LayerId tied_to = kNoId;

  LayerId input() const { return inputs[0]; }
  std::uint64_t number(const std::string& key) const {
    if (!numbers.contains(key)) reject("'{}' is missing", key);
    return numbers.at(key);
  }
};

struct LayerType {
  std::string_view name;
  std::vector<std::string_view> keys;
  std::function<LayerId(LayerGraph&, const Entry&)> add;
  std::size_t inputs = 1;  // 0: two or more
};

LayerType plain(std::string_view name, LayerId (LayerGraph::*method)(const std::string&, LayerId),
                std::vector<std::string_view> keys = {}) {
  return {name, std::move(keys), [method](LayerGraph& g, const Entry& e) { return (g.*method)(e.name, e.input()); }};
}

LayerId add_dense(LayerGraph& g, const Entry& e) {
  if (e.tied_to == kNoId) return g.dense(e.name, e.input(), e.number("outputs"), e.bias);
  if (e.numbers.contains("outputs") || e.field.find("bias")) reject("'tied_to' takes neither 'outputs' nor 'bias'");
  return g.tied_dense(e.name, e.input(), e.tied_to);
}

const std::vector<LayerType>& layer_types() {
  static const std::vector<LayerType> kTypes{
      {"conv",
       {"filters", "kernel", "stride", "padding", "groups", "bias", "split"},
       [](LayerGraph& g, const Entry& e) {
         return g.convolution(e.name, e.input(), e.number("filters"), e.window, e.bias,
                              e.numbers.contains("groups") ? e.number("groups") : 1);
       }},
      {"dense", {"outputs", "bias", "tied_to"}, add_dense},
      {"maxpool",
       {"kernel", "stride", "padding", "split"},
       [](LayerGraph& g, const Entry& e) { return g.max_pool(e.name, e.input(), e.window); }},
      {"avgpool",
       {"kernel", "stride", "padding", "split"},
       [](LayerGraph& g, const Entry& e) { return g.average_pool(e.name, e.input(), e.window); }},
      {"add", {}, [](LayerGraph& g, const Entry& e) { return g.add(e.name, e.inputs[0], e.inputs[1]); }, 2},
      {"concat", {}, [](LayerGraph& g, const Entry& e) { return g.concatenate(e.name, e.inputs); }, 0},
      {"embedding",
       {"vocabulary", "outputs"},
       [](LayerGraph& g, const Entry& e) {
         return g.embedding(e.name, e.input(), e.number("vocabulary"), e.number("outputs"));
       }},
      {"position_embedding",
       {"positions"},
       [](LayerGraph& g, const Entry& e) { return g.position_embedding(e.name, e.input(), e.number("positions")); }},
      {"attention",
       {"heads"},
       [](LayerGraph& g, const Entry& e) { return g.attention(e.name, e.input(), e.number("heads")); }},
      plain("bias", &LayerGraph::bias, {"split"}),
      plain("batchnorm", &LayerGraph::batch_norm),
      plain("layernorm", &LayerGraph::layer_norm),
      plain("relu", &LayerGraph::relu),
      plain("gelu", &LayerGraph::gelu),
      plain("dropout", &LayerGraph::dropout),
      plain("global_avgpool", &LayerGraph::global_average_pool),
      plain("flatten", &LayerGraph::flatten)};
  return kTypes;
}

// "3" or "3x5".
Shape read_pair(const Field& field, std::int64_t min) {
  return field.parse([&](std::string_view text) {
    const std::vector<std::string> parts = split(lower_case(text), 'x');
    if (parts.size() > 2) reject("write one number, or height x width");
    return Shape{static_cast<std::uint64_t>(parse_integer(parts.front(), min, kMaxLayerWidth)),
                 static_cast<std::uint64_t>(parse_integer(parts.back(), min, kMaxLayerWidth))};
  });
}

// As in PyTorch, a convolution steps by 1 and a pool by its own size.
Window read_window(const Field& item, bool is_pool) {
  Window window{read_pair(item.require("kernel"), 1)};
  if (is_pool) window.stride = window.size;
  if (const auto stride = item.find("stride")) window.stride = read_pair(*stride, 1);
  if (const auto padding = item.find("padding")) window.padding = read_pair(*padding, 0);
  return window;
}

Entry read_entry(const Field& item, const LayerType& type, const LayerIds& ids) {
  std::vector<std::string_view> keys{"name", "type", "inputs"};
  keys.insert(keys.end(), type.keys.begin(), type.keys.end());
  item.allow_keys(keys);

  Entry entry{item, fmt::format("{}#{}", type.name, ids.size())};
  if (const auto name = item.find("name")) entry.name = name->text();
  if (ids.contains(entry.name)) item.fail(fmt::format("the name {} is taken", quote(entry.name)));
  if (const auto inputs = item.find("inputs")) {
    for (const Field& input : inputs->items()) entry.inputs.push_back(named_layer(ids, input));
  } else {
    entry.inputs = {static_cast<LayerId>(ids.size() - 1)};
  }
  if (type.inputs == 0 ? entry.inputs.size() < 2 : entry.inputs.size() != type.inputs) {
    item.fail(fmt::format("{} takes {} 'inputs', not {}", type.name,
                          type.inputs == 0 ? "2 or more" : std::to_string(type.inputs), entry.inputs.size()));
  }
  for (const char* key : {"filters", "groups", "outputs", "vocabulary", "positions", "heads", "split"}) {
    if (const auto field = item.find(key)) entry.numbers[key] = field->integer(1, INT32_MAX);
  }
  if (std::ranges::find(keys, "kernel") != keys.end()) entry.window = read_window(item, type.name != "conv");
  item.read("bias", entry.bias, parse_boolean);
  if (const auto owner = item.find("tied_to")) entry.tied_to = named_layer(ids, *owner);
  return entry;
}

void add_layers(LayerGraph& network, const Field& list) {
  LayerIds ids{{"input", LayerGraph::kInput}};
  const std::vector<Field> items = list.items();
  std::vector<bool> is_read(items.size() + 1);
  for (const Field& item : items) {
    const LayerType& type = *item.require("type").parse(
        [](std::string_view name) { return &require_named(layer_types(), lower_case(name), "layer type"); });
    const Entry entry = read_entry(item, type, ids);
    with_place([&] { return item.place(); },
               [&] {
                 const LayerId id = ids[entry.name] = type.add(network, entry);
                 if (entry.numbers.contains("split")) network.split(id, entry.number("split"));
               });
    for (const LayerId input : entry.inputs) is_read[input] = true;
  }
  for (std::size_t id = 1; id < items.size(); ++id) {
    if (!is_read[id]) items[id - 1].fail("no layer reads this one, and only the last layer feeds the loss");
  }
  if (network.parameters().empty()) list.fail("the network has no parameters to train");
}

}  // namespace

TaskGraph train_network_file(const Field& root, const Spec& spec) {
  root.allow_keys({"format", "name", "description", "input", "tokens", "layers"});
  const auto tokens = root.find("tokens");
  if (tokens.has_value() == root.find("input").has_value()) root.fail("give either 'input' or 'tokens'");
  const Options options(spec, training_options({}, {tokens ? OptionInfo{"sequence"} : image_option("")}));

  const auto of_shape = [](std::string_view text) { return LayerGraph::of_values(parse_shape(text)); };
  LayerGraph network =
      tokens ? LayerGraph::of_tokens(tokens->integer(1, kMaxLayerWidth)) : root.require("input").parse(of_shape);
  if (options.given("sequence")) network = LayerGraph::of_tokens(options.integer("sequence", 1, kMaxLayerWidth));
  if (options.given("image")) {
    const Shape& stated = network.layers().front().output;
    network = stated.size() == 3 ? LayerGraph::of_values(read_image_option(options, stated[2]))
                                 : options.parse("image", of_shape);
  }
  add_layers(network, root.require("layers"));
  return build_training_graph(network, read_training_plan(options));
}

}  // namespace dagcast
