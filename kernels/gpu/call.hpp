#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>

#include "kernels/gpu/device.hpp"

namespace dagcast::gpu {

/// One line of a kernel list.
struct CallSpec {
  std::string kernel;
  Element element = Element::fp32;
  bool allows_tf32 = false;
  std::vector<int> shape;

  /// Of the dimensions with these indices.
  template <class... Indices>
  std::int64_t product(Indices... indices) const {
    return (std::int64_t{1} * ... * shape[indices]);
  }
};

struct Call {
  std::function<void()> launch;
  /// An operand that the kernel works on in place, and that needs fresh values before each launch.
  std::optional<Operands::Ref> spoilt = {};
};

/// A scaling factor, in the type in which cuBLAS reads it.
class Factor {
 public:
  Factor(Element element, double value)
      : is_double_(element == Element::fp64), as_double_(value), as_float_(static_cast<float>(value)) {}
  const void* get() const { return is_double_ ? static_cast<const void*>(&as_double_) : &as_float_; }

 private:
  bool is_double_;
  double as_double_;
  float as_float_;
};

struct GpuKernel {
  std::size_t dimensions;
  /// Declares the operands, and makes the plans.
  Call (*prepare)(const CallSpec& spec, const Libraries& libraries, Operands& operands);
};

using KernelTable = std::map<std::string, GpuKernel>;

KernelTable all_kernels();

}  // namespace dagcast::gpu
