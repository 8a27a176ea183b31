#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/ids.hpp"

namespace dagcast {

enum class Precision : std::uint8_t { fp64, fp32, tf32, fp16, bf16, fp8 };

Precision parse_precision(std::string_view text);
std::string_view precision_name(Precision precision);
Bytes element_bytes(Precision precision);

/// A kernel's dimensions; written joined by "x".
using Shape = std::vector<std::uint64_t>;

Shape parse_shape(std::string_view text);
std::string format_shape(const Shape& shape);
/// As a double, which cannot overflow.
double element_count(const Shape& shape);
/// Raises InputError above the limit on sizes.
Bytes tensor_bytes(double elements, Precision precision);
Bytes checked_bytes(double bytes);

/// What one call does: floating-point operations, and traffic to the memory that it works in.
struct Work {
  double flops = 0;
  double bytes = 0;

  /// One figure for both, where no machine is at hand. A byte weighs as on a V100.
  double nominal_flops() const { return std::max(flops, 16 * bytes); }
  bool operator==(const Work&) const = default;
};

/// What bounds a kernel on a GPU, which decides how it is modelled there.
enum class KernelFamily : std::uint8_t {
  other,
  product,
  convolution,
  attention,
  stream,         // it waits for memory
  scalar_stream,  // the same, but it loads its values one by one, so it gains less from 16 bits
};

inline constexpr std::array<std::string_view, 6> kKernelFamilyNames{"others",          "products",     "convolutions",
                                                                    "fused_attention", "memory_bound", "memory_bound"};

/// A kernel whose work follows from its shape.
struct KernelInfo {
  std::string_view name;
  std::string_view dimensions;  // such as "MxNxK"; those in brackets may be left out together
  /// Counts elements, not bytes, in `Work::bytes`.
  Work (*count)(std::span<const double> dimensions);
  KernelFamily family = KernelFamily::other;
  /// A like kernel whose measurements serve where this one has none.
  std::string_view stand_in = {};
  /// How many operators PyTorch runs for it.
  int operators = 1;

  bool calls_library() const {
    return family == KernelFamily::product || family == KernelFamily::convolution || family == KernelFamily::attention;
  }
};

std::span<const KernelInfo> kernel_catalog();
/// The seventh dimension of an attention: 1 for no mask.
inline constexpr std::uint64_t kCausalMask = 2;
/// `queries` is samples x heads x tokens x features per head. The shape has only those four where they say it all.
Shape attention_shape(Shape queries, std::uint64_t keys, std::uint64_t key_heads, bool is_causal);

/// The pairs of a query and a key that one head of an attention compares.
double attention_scores(std::span<const double> dimensions);

/// Null for a kernel of the user's own.
const KernelInfo* find_kernel(std::string_view name);
/// Raises InputError if the shape has the wrong number of dimensions.
Work kernel_work(const KernelInfo& kernel, const Shape& shape, Precision precision);

}  // namespace dagcast
