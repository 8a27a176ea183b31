#include "workloads/training/operator_graph.hpp"

#include "core/error.hpp"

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

std::uint64_t OperatorGraph::trained_parameter_count() const {
  std::uint64_t count = 0;
  for (const Parameter& parameter : parameters) count += parameter.is_trained ? parameter.elements : 0;
  return count;
}

}  // namespace dagcast
