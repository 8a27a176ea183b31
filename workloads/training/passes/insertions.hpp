#pragma once

#include <map>
#include <span>

#include "workloads/training/training_plan.hpp"

namespace dagcast {

/// Operators that follow each other, by their places in the graph.
struct OperatorRange {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// One way through one of a stage's runs of layers, between its receives and its sends.
struct PassRange {
  OperatorRange all;
  OperatorRange body;
};

/// In program order: the forward passes, and then the backward ones from the last run.
std::vector<PassRange> find_passes(const OperatorGraph& graph);

/// By parameter: the unit with which it is gathered and scattered. A unit is a block, or what comes before or after the
/// blocks. In a network that has none, it is a bucket's worth.
std::vector<std::uint32_t> find_units(const OperatorGraph& graph, const TrainingPlan& plan);

/// Operators for a pass to add, at places that are those of the graph as it was.
class Insertions {
 public:
  explicit Insertions(OperatorGraph& graph) : graph_(graph) {}

  void before(std::size_t index, Operator call) { before_[index].push_back(std::move(call)); }
  void after(std::size_t index, Operator call) { after_[index].push_back(std::move(call)); }
  /// The operator at `waiter` waits for the last that was put after `index`, so that what waits to leave cannot pile
  /// up.
  void hold_back(std::size_t waiter, std::size_t index);
  /// A temporary of so many bytes.
  TensorId add_buffer(std::string name, Bytes bytes, TensorKind kind) {
    return graph_.add({std::move(name), {{bytes}}, kind, 1});
  }
  void apply() &&;

 private:
  OperatorGraph& graph_;
  std::map<std::size_t, std::vector<Operator>> before_;
  std::map<std::size_t, std::vector<Operator>> after_;
};

}  // namespace dagcast
