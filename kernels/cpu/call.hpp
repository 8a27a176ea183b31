#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "kernels/signature.hpp"

namespace dagcast {

struct LossTotals {
  double loss = 0;  // summed over the rows
  std::uint64_t rows = 0;
  std::uint64_t correct_rows = 0;
};

/// What one thread keeps between its calls.
class Workspace {
 public:
  /// Uninitialised, and valid until `recycle`.
  template <class Value>
  std::span<Value> scratch(std::size_t count) {
    if (next_block_ == blocks_.size()) blocks_.emplace_back();
    std::vector<double>& block = blocks_[next_block_++];
    block.resize(std::max(block.size(), count * sizeof(Value) / sizeof(double) + 1));
    return {reinterpret_cast<Value*>(block.data()), count};
  }
  void recycle() { next_block_ = 0; }

  LossTotals losses;
  /// oneDNN's primitives, by shape and the length of a filter's row.
  std::map<std::pair<Shape, std::size_t>, std::shared_ptr<void>> convolutions;

 private:
  std::vector<std::vector<double>> blocks_;
  std::size_t next_block_ = 0;
};

struct Operand {
  Role role;
  void* values;
  std::size_t elements;
  std::size_t rows;
  bool has_value;  // for a result: the kernel adds to it
};

/// One call of a kernel, with each operand in one piece.
struct Call {
  const Shape& shape;
  std::span<const Operand> operands;
  Workspace& workspace;
  double learning_rate = 0;
  std::uint32_t step = 0;
  std::uint32_t microbatch = 0;

  /// Null if the task has none.
  const Operand* find(Role role) const {
    const auto operand = std::ranges::find(operands, role, &Operand::role);
    return operand == operands.end() ? nullptr : &*operand;
  }

  template <class Value>
  std::span<Value> get(Role role) const {
    const Operand* operand = find(role);
    // A task that works in place names its tensor once, as the output.
    if (operand == nullptr && role == Role::input) operand = find(Role::output);
    return operand == nullptr ? std::span<Value>() : std::span(static_cast<Value*>(operand->values), operand->elements);
  }

  /// A result that the kernel will only add to.
  template <class Real>
  std::span<Real> get_sums(Role role) const {
    if (!find(role)->has_value) std::ranges::fill(get<Real>(role), 0);
    return get<Real>(role);
  }

  std::int64_t dimension(std::size_t index) const { return static_cast<std::int64_t>(shape[index]); }
};

using KernelFunction = void (*)(const Call&);

struct CpuKernel {
  std::string_view name;
  KernelFunction fp32;
  KernelFunction fp64;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DAGCAST_CPU_KERNEL(name) \
  CpuKernel { #name, name < float>, name < double> }
// NOLINTEND(bugprone-macro-parentheses)

// One file each.
std::vector<CpuKernel> linear_algebra_kernels();
std::vector<CpuKernel> dense_kernels();
std::vector<CpuKernel> convolution_kernels();
std::vector<CpuKernel> pooling_kernels();
std::vector<CpuKernel> normalisation_kernels();
std::vector<CpuKernel> elementwise_kernels();
std::vector<CpuKernel> training_kernels();

}  // namespace dagcast
