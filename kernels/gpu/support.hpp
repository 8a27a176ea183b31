#pragma once

#include <cstddef>
#include <cstdint>

// The kernels that prepare a measurement. These functions only launch them.

namespace dagcast::gpu {

enum class Element { fp64, fp32, fp16, bf16 };

inline std::size_t element_bytes(Element element) {
  if (element == Element::fp64) return 8;
  return element == Element::fp32 ? 4 : 2;
}

/// If `side` is not 0 the values are a square, whose diagonal gets that much more.
void fill_values(Element element, void* values, std::int64_t count, double limit, std::int64_t side,
                 std::uint64_t seed);

/// Keeps the GPU busy for that many clock cycles.
void spin(std::int64_t cycles);

}  // namespace dagcast::gpu
