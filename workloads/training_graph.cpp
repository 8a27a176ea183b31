#include "workloads/training_graph.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/graph_builder.hpp"
#include "workloads/microbatch_pass.hpp"

namespace dagcast {
namespace {

std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) { return (a + b - 1) / b; }

class TrainingExpansion {
 public:
  TrainingExpansion(const LayerGraph& network, const TrainingPlan& plan)
      : network_(network), plan_(plan), pass_(builder_, network, plan) {}

  TaskGraph build(const std::vector<std::string>& warnings) && {
    for (const std::string& warning : warnings) builder_.warn(warning);
    if (network_.parameters().empty()) reject("the network has no parameters to train");
    const auto steps = static_cast<double>(divide_up(plan_.samples, plan_.batch)) * static_cast<double>(plan_.epochs);
    const auto microbatches = static_cast<double>(divide_up(std::min(plan_.batch, plan_.samples), plan_.microbatch));
    check_task_count(steps *
                     (microbatches * pass_.estimate_task_count() + static_cast<double>(network_.parameters().size())));

    for (const Parameter& parameter : network_.parameters()) add_parameter(parameter);
    for (std::uint64_t epoch = 0; epoch < plan_.epochs; ++epoch) {
      next_input_ = 0;
      for (std::uint64_t done = 0; done < plan_.samples; done += plan_.batch) {
        add_step(std::min(plan_.batch, plan_.samples - done));
      }
    }
    builder_.set_parameter_count(network_.parameter_count());
    builder_.use_critical_path_priorities();
    return std::move(builder_).build();
  }

 private:
  struct Update {
    OperationId operation;
    OperationId merge;
    Bytes part_bytes;
    std::uint32_t task_stem;
    std::uint32_t gradient_stem;
    std::vector<DataId> state;
  };

  void add_parameter(const Parameter& parameter) {
    // Sixteen-bit training keeps its state, and a master copy of the weights, in single precision.
    const bool mixed = element_bytes(plan_.precision) < element_bytes(Precision::fp32);
    const Precision state_precision = plan_.precision == Precision::fp64 ? Precision::fp64 : Precision::fp32;
    const std::uint64_t part_elements = parameter.elements / parameter.parts;
    Update update{builder_.kernel(plan_.optimizer.kernel, {parameter.elements}, state_precision),
                  builder_.kernel("merge", {part_elements}, plan_.precision),
                  tensor_bytes(static_cast<double>(part_elements), plan_.precision),
                  builder_.stem(parameter.name + ":update"), builder_.stem(parameter.name + ".weights_gradient")};
    if (const int states = plan_.optimizer.states + (mixed ? 1 : 0); states > 0) {
      update.state.push_back(
          builder_.add_datum({tensor_bytes(static_cast<double>(parameter.elements) * states, state_precision),
                              builder_.label(parameter.name + ".optimizer_state")}));
    }
    ParameterData data;
    for (std::uint32_t part = 0; part < parameter.parts; ++part) {
      const Label label{builder_.stem(parameter.name + ".weights"), {parameter.parts > 1 ? part : kNoId, kNoId, kNoId}};
      data.weights.push_back(builder_.add_datum({update.part_bytes, label}));
    }
    updates_.push_back(update);
    parameters_.push_back(data);
  }

  void add_step(std::uint64_t batch) {
    for (ParameterId id = 0; id < parameters_.size(); ++id) {
      ParameterData& data = parameters_[id];
      data.gradient.clear();
      for (std::uint32_t part = 0; part < data.weights.size(); ++part) {
        const Label label{updates_[id].gradient_stem, {step_, data.weights.size() > 1 ? part : kNoId, kNoId}};
        data.gradient.push_back(builder_.add_datum({updates_[id].part_bytes, label, updates_[id].merge, true}));
      }
    }
    if (plan_.is_by_layer && step_ > 0) pause_to_clear(network_.layers().at(1), batch);
    std::vector<Flow> flows;
    std::uint32_t index = 0;
    for (std::uint64_t done = 0; done < batch; done += plan_.microbatch) {
      const Microbatch microbatch{step_, index++, std::min(plan_.microbatch, batch - done), batch <= plan_.microbatch};
      // Later epochs read the same samples again.
      if (next_input_ == inputs_.size()) inputs_.push_back(pass_.add_samples(microbatch));
      flows.push_back(pass_.begin(microbatch, inputs_[next_input_++], parameters_));
      if (!plan_.is_by_layer) add_passes(std::exchange(flows, {}), batch);
    }
    if (plan_.is_by_layer) add_passes(std::move(flows), batch);
    // The last layer's gradient is complete first.
    for (auto id = static_cast<ParameterId>(parameters_.size()); !plan_.is_by_layer && id-- > 0;) add_update(id);
    ++step_;
  }

  void add_passes(std::vector<Flow> flows, std::uint64_t batch) {
    const std::vector<Layer>& layers = network_.layers();
    for (LayerId id = 1; id < layers.size(); ++id) {
      for (Flow& flow : flows) pass_.forward(flow, id);
    }
    for (Flow& flow : flows) pass_.loss(flow);
    for (auto id = static_cast<LayerId>(layers.size() - 1); id > 0; --id) {
      const Layer& layer = layers[id];
      if (plan_.is_by_layer && layer.pauses_backward) pause_to_clear(layer, batch);
      for (Flow& flow : flows) pass_.backward(flow, id);
      if (plan_.is_by_layer && layer.parameter != kNoId &&
          &*std::ranges::find(layers, layer.parameter, &Layer::parameter) == &layer)
        add_update(layer.parameter);
    }
    for (const Flow& flow : flows) pass_.end(flow);
  }

  void pause_to_clear(const Layer& layer, std::uint64_t batch) {
    builder_.pause(tensor_bytes(element_count(layer.output) * static_cast<double>(batch), plan_.precision));
  }

  void add_update(ParameterId id) {
    std::vector<Access> accesses;
    for (const DataId part : parameters_[id].gradient)
      accesses.push_back({part, AccessMode::read, Role::weights_gradient});
    for (const DataId part : parameters_[id].weights) accesses.push_back({part, AccessMode::update, Role::weights});
    for (const DataId state : updates_[id].state)
      accesses.push_back({state, AccessMode::update, Role::optimizer_state});
    builder_.add_task({updates_[id].operation, 0, {updates_[id].task_stem, {step_, kNoId, kNoId}}}, accesses);
  }

  const LayerGraph& network_;
  const TrainingPlan& plan_;
  GraphBuilder builder_;
  MicrobatchPass pass_;
  std::vector<Update> updates_;
  std::vector<ParameterData> parameters_;
  std::vector<Samples> inputs_;
  std::size_t next_input_ = 0;
  std::uint32_t step_ = 0;
};

}  // namespace

TaskGraph build_training_graph(const LayerGraph& network, const TrainingPlan& plan,
                               const std::vector<std::string>& warnings) {
  return TrainingExpansion(network, plan).build(warnings);
}

}  // namespace dagcast
