// An ONNX model, as a network to train.

#include <algorithm>
#include "core/io/files.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "importers/importer.hpp"
#include "importers/onnx/network.hpp"
#include "importers/onnx/shapes.hpp"
#include "workloads/training/training_graph.hpp"

namespace dagcast {
namespace {

using namespace onnx_import;

// Shapes are worked out once and scaled. At a batch of 1 a Squeeze could remove that dimension too.
constexpr std::int64_t kTrialBatch = 2;
constexpr std::int64_t kNewestOperatorSet = 24;

// A recurrent layer takes its sequence first, unless its layout says otherwise.
std::size_t batch_axis(const Model& model, const Declaration& input) {
  const bool has_time_first = std::ranges::any_of(model.nodes, [&](const Node& node) {
    if (!is_among(node.type, " GRU LSTM RNN ") || node.integer("layout", 0) != 0) return false;
    const auto place = std::ranges::find(node.inputs, input.name);
    // The sequence, or the first states. The fifth input has the lengths.
    return place != node.inputs.end() && place - node.inputs.begin() != 4;
  });
  return has_time_first && input.dims && input.dims->size() == 3 ? 1 : 0;
}

onnx_import::Tensor shape_input(const Declaration& input, bool is_first, std::size_t batch_at, std::int64_t batch,
                                const Options& options) {
  onnx_import::Tensor tensor{{}, input.is_float};
  if (is_first && options.given("input")) {
    for (const std::uint64_t size : options.parse("input", parse_shape))
      tensor.dims.push_back(static_cast<std::int64_t>(size));
    tensor.dims.insert(tensor.dims.begin() + static_cast<std::ptrdiff_t>(batch_at), batch);
    return tensor;
  }
  if (!input.dims) reject("the input {} has no shape; give one sample's, as in :input=3x224x224", quote(input.name));
  for (const Dimension& dimension : *input.dims) {
    const bool is_batch = tensor.dims.size() == batch_at;
    if (!dimension.size && !is_batch && !options.given("sequence")) {
      reject("dimension {} of the input {} is open ({}); add :sequence=N, or one sample's shape as in :input=3x224x224",
             tensor.dims.size() + 1, quote(input.name), quote(dimension.symbol));
    }
    tensor.dims.push_back(dimension.size ? *dimension.size
                                         : (is_batch ? batch : options.integer("sequence", 1, INT32_MAX)));
  }
  return tensor;
}

Imported train(const Model& model, const Options& options, std::int64_t open_batch) {
  if (model.inputs.empty()) reject("the model has no input");
  const auto& first = model.inputs.front().dims;
  if (first && first->size() < 2)
    reject("the input {} has no dimension beside the batch", quote(model.inputs.front().name));
  const std::size_t first_batch_at = batch_axis(model, model.inputs.front());
  const std::int64_t batch = first ? (*first)[first_batch_at].size.value_or(open_batch) : open_batch;
  std::vector<onnx_import::Tensor> inputs;
  bool has_open_size = false;
  for (const Declaration& input : model.inputs) {
    const std::size_t batch_at = batch_axis(model, input);
    inputs.push_back(shape_input(input, inputs.empty(), batch_at, batch, options));
    for (std::size_t axis = 0; input.dims && axis < input.dims->size(); ++axis)
      has_open_size |= axis != batch_at && !(*input.dims)[axis].size;
  }
  if (options.given("sequence") && !has_open_size)
    options.fail("sequence", "the model's inputs have no open size; export it with a dynamic one");
  onnx_import::Network network = convert(model, inputs, batch);

  if (network.layers.parameters().empty() && inputs.size() > 1)
    reject("it has no stored weights to train; if they are among its {} inputs, export it with its parameters",
           inputs.size());

  std::vector<std::string> warnings;
  if (!network.unknown_operators.empty()) {
    warnings.push_back(fmt::format(
        "these operators are not known, and are costed by their bytes alone: {}{}",
        join({network.unknown_operators.begin(), network.unknown_operators.end()}),
        network.guesses_shapes ? "; where the model states no shape, an output is taken to be like the first input"
                               : ""));
  }
  if (model.opset > kNewestOperatorSet) {
    warnings.push_back(fmt::format(
        "its operator set {} is newer than {}, the last that this release knows; an operator may have changed",
        model.opset, kNewestOperatorSet));
  }
  if (model.is_quantised)
    warnings.emplace_back("its quantised operators are costed as plain ones, in the workload's precision");
  if (std::ranges::any_of(model.nodes, [](const Node& node) { return is_among(node.type, " GRU LSTM RNN "); }))
    warnings.emplace_back(
        "a recurrent layer is costed as one product over its whole sequence, which is quicker than step by step");
  Options with_own_precision = options;
  if (model.precision) with_own_precision.set_fallback("precision", std::string(precision_name(*model.precision)));
  const TrainingPlan plan = read_training_plan(with_own_precision);
  Dims dims = inputs.front().dims;
  dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(first_batch_at));
  Imported report{.graph = build_training_graph(network.layers, plan, {warnings})};
  report.found = {
      fmt::format("{} nodes of operator set {}, written by {}", model.nodes.size(), model.opset, trim(model.producer)),
      fmt::format("{} layers with {} parameters; one sample is {}", network.layers.layers().size() - 1,
                  format_count(network.layers.parameter_count()), format_shape({dims.begin(), dims.end()}))};
  report.assumed = {
      fmt::format("the inputs' {} dimension is the batch, which is {}, in micro-batches of {}",
                  first_batch_at == 0 ? "first" : "second", plan.batch, plan.microbatch),
      fmt::format("training in {} with {}, and a cross-entropy loss on the outputs", precision_name(plan.precision),
                  plan.optimizer.name),
      "every stored tensor of floats that a layer reads is trained, but for running statistics and masks",
      "each operator is a kernel of its own; an export for inference may have folded batch normalisation away"};
  return report;
}

// An export may call its batch open, and still hold a reshape that works only for the 1 that it was traced with.
Imported train_at_any_batch(const Model& model, const Options& options) {
  try {
    return train(model, options, kTrialBatch);
  } catch (const InputError&) {
    return train(model, options, 1);
  }
}

Imported read(const std::string& path, const Options& options) {
  const std::string bytes = read_file(path);
  return with_place([&] { return std::string(path); }, [&] { return train_at_any_batch(read_model(bytes), options); });
}

// The first field is the version of the format, a small number.
bool recognises(const std::string& /*path*/, std::string_view head) { return head.starts_with('\x08'); }

}  // namespace

ImporterInfo onnx_importer() {
  return {
      "onnx", "an ONNX model",
      training_options({}, {{"input", "", "one sample of the first input, in the model's own order, as in 3x224x224"},
                            {"sequence", "", "the size of every open dimension but the batch"}}),
      recognises, read};
}

}  // namespace dagcast
