#include "workloads/training/operator_graph.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/graph/annotations.hpp"

namespace dagcast {

Extents per_sample(const Shape& shape) {
  Extents extents;
  for (const std::uint64_t size : shape) extents.push_back(extents.empty() ? Extent{0, size} : Extent{size});
  return extents;
}

Shape shape_at(const Extents& extents, std::uint64_t samples) {
  Shape shape;
  for (const auto [fixed, growth, divisor] : extents) {
    if (const double size = element_count({growth, samples}) + static_cast<double>(fixed); size > 0x1p50)
      reject("a tensor of {:.3g} elements is above the limit of 1 PiB", size);
    shape.push_back((fixed + growth * samples + divisor - 1) / divisor);
  }
  return shape;
}

Operator exchange_beside(const Operator& other, std::string name, Exchange exchange, Extents shape,
                         std::vector<Use> uses) {
  return {.name = std::move(name),
          .kernel = std::string(kCommunication),
          .shape = std::move(shape),
          .phase = other.is_on_way_back() ? Operator::Phase::backward : other.phase,
          .layer = other.layer,
          .uses = std::move(uses),
          .exchange = exchange,
          .chunk = other.chunk};
}

bool OperatorGraph::has_blocks() const {
  return std::ranges::any_of(layers, [](const LayerNotes& layer) { return layer.block != kNoId; });
}

std::uint64_t OperatorGraph::trained_parameter_count() const {
  std::uint64_t count = 0;
  for (const Parameter& parameter : parameters) count += parameter.is_trained ? parameter.elements : 0;
  return count;
}

}  // namespace dagcast
