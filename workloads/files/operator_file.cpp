#include "workloads/files/operator_file.hpp"

#include <algorithm>
#include <array>

#include "core/registry.hpp"
#include "core/units.hpp"
#include "workloads/files/name_table.hpp"
#include "workloads/training/training_graph.hpp"

namespace dagcast {
namespace {

using Phase = Operator::Phase;

constexpr std::int64_t kLargestSize = std::int64_t{1} << 50;
constexpr std::int64_t kLargestElement = 16;

// "768", "128n" or "3+128n", for n samples.
Extent parse_extent(std::string_view text) {
  const std::vector<std::string> terms = split(text, '+');
  Extent extent;
  for (const std::string& term : terms) {
    const std::string_view number = trim(term);
    const bool grows = number.ends_with('n');
    (grows ? extent.per_sample : extent.fixed) +=
        parse_integer(number.substr(0, number.size() - (grows ? 1 : 0)), 1, kLargestSize);
  }
  if (terms.empty() || terms.size() > 2) reject("{} is not a size such as 768, 128n or 3+128n", quote(text));
  return extent;
}

Extents parse_extents(std::string_view text) {
  Extents extents;
  for (const std::string& part : split(text, 'x')) extents.push_back(parse_extent(part));
  if (extents.empty()) reject("the shape is empty");
  return extents;
}

Phase parse_phase(std::string_view text) {
  const std::vector<std::string> names{"forward", "loss", "backward"};
  if (std::ranges::count(names, text) == 0) throw InputError(unknown_name("phase", text, names));
  return text == "forward" ? Phase::forward : (text == "loss" ? Phase::loss : Phase::backward);
}

std::vector<Field> list_at(const Field& item, std::string_view key) {
  const auto list = item.find(key);
  return list ? list->items() : std::vector<Field>();
}

class OperatorReader {
 public:
  OperatorGraph read(const Field& root) && {
    graph_.layers.emplace_back();
    for (const Field& entry : root.require("parameters").entries()) read_parameter(entry);
    for (const Field& entry : root.require("tensors").entries()) read_tensor(entry);
    for (const Field& item : root.require("operators").items()) read_operator(item);
    if (graph_.layers.size() == 1) root.require("operators").fail("there is no forward operator");
    for (const Field& name : root.require("outputs").items()) {
      graph_.outputs.push_back(tensor_named(name));
      if (!is_forward_result_[graph_.outputs.back()]) name.fail("no forward operator writes it");
    }
    for (ParameterId id = 0; id < graph_.parameters.size(); ++id) graph_.parameters[id].is_trained = has_gradient_[id];
    if (const auto tokens = root.find("tokens_per_sample")) graph_.tokens_per_sample = tokens->integer(0, kLargestSize);
    return std::move(graph_);
  }

 private:
  void add_tensor(const Field& entry, Tensor tensor) {
    if (names_.add(entry.key()) < graph_.tensors.size()) entry.fail("a parameter has this name too");
    has_value_.push_back(tensor.kind != TensorKind::activations);
    is_forward_result_.push_back(false);
    graph_.add(std::move(tensor));
  }

  TensorId tensor_named(const Field& name) const {
    return name.parse([&](const std::string& text) { return names_.find(text, "tensor"); });
  }

  static Bytes element_bytes_of(const Field& entry) {
    const auto bytes = entry.find("element_bytes");
    return bytes ? bytes->integer(1, kLargestElement) : 0;
  }

  void read_parameter(const Field& entry) {
    entry.allow_keys({"elements", "element_bytes", "buffer"});
    Parameter parameter{.name = entry.key(),
                        .elements = static_cast<std::uint64_t>(entry.require("elements").integer(1, kLargestSize)),
                        .element_bytes = element_bytes_of(entry)};
    entry.read("buffer", parameter.is_buffer, parse_boolean);
    add_tensor(
        entry,
        {.kind = TensorKind::weights, .parameter = static_cast<ParameterId>(graph_.parameters.size()), .part = 0});
    graph_.parameters.push_back(std::move(parameter));
    has_gradient_.push_back(false);
  }

  void read_tensor(const Field& entry) {
    if (const auto owner = entry.find("gradient_of")) {
      entry.allow_keys({"gradient_of"});
      const Tensor& weights = graph_.tensors[tensor_named(*owner)];
      if (weights.kind != TensorKind::weights) owner->fail("that is no parameter");
      add_tensor(entry, {.kind = TensorKind::gradients, .parameter = weights.parameter, .part = 0});
      return;
    }
    entry.allow_keys({"shape", "element_bytes", "input", "gradient_of"});
    bool is_input = false;
    entry.read("input", is_input, parse_boolean);
    add_tensor(entry, {entry.key(), entry.require("shape").parse(parse_extents),
                       is_input ? TensorKind::samples : TensorKind::activations, element_bytes_of(entry)});
  }

  void read_uses(const Field& item, Operator& call) {
    for (const auto& [key, mode] : {std::pair("read", AccessMode::read), std::pair("update", AccessMode::update),
                                    std::pair("write", AccessMode::write)}) {
      for (const Field& name : list_at(item, key)) {
        const TensorId id = tensor_named(name);
        const Tensor& tensor = graph_.tensors[id];
        if (mode != AccessMode::write && !has_value_[id]) name.fail("no earlier operator writes it");
        if (mode != AccessMode::read && (tensor.kind == TensorKind::weights || tensor.kind == TensorKind::samples))
          name.fail("a parameter or an input can only be read");
        if (tensor.kind == TensorKind::gradients && !call.is_on_way_back())
          name.fail("only the backward pass has gradients");
        if (tensor.kind == TensorKind::gradients && mode != AccessMode::read) has_gradient_[tensor.parameter] = true;
        if (tensor.kind == TensorKind::gradients && !has_gradient_[tensor.parameter])
          name.fail("no earlier operator writes it");
        if (mode != AccessMode::read && call.phase == Phase::forward) is_forward_result_[id] = true;
        has_value_[id] = true;
        call.uses.push_back({id, mode});
      }
    }
    for (const Field& name : list_at(item, "keeps")) call.kept.push_back(tensor_named(name));
  }

  // Each forward operator is a layer of its own.
  void place(const Field& item, Operator& call) {
    const Operator* before = graph_.operators.empty() ? nullptr : &graph_.operators.back();
    if (before == nullptr ? call.phase != Phase::forward : before->phase > call.phase)
      item.fail("the forward operators come first, then those of the loss, and then the backward ones");
    if (call.phase == Phase::forward) graph_.layers.emplace_back();
    call.layer = call.phase == Phase::forward ? static_cast<LayerId>(graph_.layers.size() - 1) : before->layer;
    if (const auto block = item.find("block")) {
      if (call.phase != Phase::forward) block->fail("only a forward operator is in a block");
      graph_.layers.back().block = block->integer(0, INT32_MAX);
    }
    if (const auto layer = item.find("of")) {
      if (call.phase != Phase::backward) layer->fail("only a backward operator is that of another");
      call.layer = layer->integer(1, call.layer);
    }
  }

  void read_operator(const Field& item) {
    item.allow_keys(
        {"name", "kernel", "shape", "precision", "phase", "block", "of", "read", "write", "update", "keeps"});
    const std::span<const KernelInfo> catalog = kernel_catalog();
    const KernelInfo* kernel =
        item.require("kernel").parse([&](std::string_view name) { return &require_named(catalog, name, "kernel"); });
    Operator call{.kernel = std::string(kernel->name)};
    call.shape = item.require("shape").parse([&](std::string_view text) {
      Extents extents = parse_extents(text);
      kernel_work(*kernel, shape_at(extents, 1), Precision::fp32);
      return extents;
    });
    item.read("precision", call.precision, parse_precision);
    item.read("phase", call.phase, parse_phase);
    constexpr std::array kSuffixes{":forward", ":loss", ":recompute", ":backward"};
    call.name = item.require("name").text() + kSuffixes.at(static_cast<std::size_t>(call.phase));
    place(item, call);
    read_uses(item, call);
    graph_.operators.push_back(std::move(call));
  }

  OperatorGraph graph_;
  NameTable names_;
  std::vector<bool> has_value_;  // by tensor, as is the next
  std::vector<bool> is_forward_result_;
  std::vector<bool> has_gradient_;  // by parameter
};

}  // namespace

TaskGraph train_operator_file(const Field& root, const Spec& spec) {
  root.allow_keys({"format", "name", "description", "precision", "samples", "scales", "tokens_per_sample", "warnings",
                   "parameters", "tensors", "operators", "outputs"});
  const std::int64_t samples = root.require("samples").integer(1, INT32_MAX);
  const std::string precision(precision_name(root.require("precision").parse(parse_precision)));
  bool scales = true;
  root.read("scales", scales, parse_boolean);

  Options options(spec, training_options({.batch = std::to_string(samples),
                                          .microbatch = std::to_string(samples),
                                          .precision = precision,
                                          .gradients = "accumulate"},
                                         {}));
  // As in a training script, a batch goes through whole unless it is cut. PyTorch's optimisers have the weights'
  // precision.
  if (options.given("microbatch")) options.set_fallback("batch", options.text("microbatch"));
  if (scales && options.given("batch")) options.set_fallback("microbatch", options.text("batch"));
  if (!options.given("precision")) options.set_fallback("state", precision);
  for (const char* name : {"loss", "loss_chunks", "lora"}) {
    if (options.given(name)) options.fail(name, "the operators are fixed; change the model, and capture it again");
  }
  const TrainingPlan plan = read_training_plan(options);
  const auto unit = static_cast<std::uint64_t>(samples);
  const std::uint64_t sharers = plan.serving ? 1 : plan.mesh.replicas;
  if (!scales && (plan.microbatch != unit || plan.batch % (unit * sharers) != 0 ||
                  (!plan.serving && plan.samples % plan.batch != 0)))
    reject("{}: its operators hold only for {} samples at once, so every micro-batch must have that many", spec.name,
           samples);

  NetworkExtras extras{.model_json = ""};
  for (const Field& warning : list_at(root, "warnings")) extras.warnings.push_back(warning.text());
  return build_training_graph(OperatorReader().read(root), plan, extras);
}

}  // namespace dagcast
