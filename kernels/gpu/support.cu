#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>

#include "kernels/gpu/support.hpp"

namespace dagcast::gpu {
namespace {

using std::int64_t;

constexpr int kThreads = 256;
constexpr int64_t kMostBlocks = 1 << 16;

// SplitMix64 of a counter, in [0, 1).
__device__ float uniform(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t x = ((seed << 40) + index + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return static_cast<float>(x >> 40) / (1 << 24);
}

template <class Value>
__global__ void fill(Value* values, int64_t count, float limit, int64_t side, std::uint64_t seed) {
  for (int64_t i = blockIdx.x * int64_t{kThreads} + threadIdx.x; i < count; i += gridDim.x * int64_t{kThreads})
    values[i] = Value(limit * (2 * uniform(seed, i) - 1) + (side > 0 && i % (side + 1) == 0 ? side : 0));
}

__global__ void wait_for_cycles(int64_t cycles) {
  for (const int64_t start = clock64(); clock64() - start < cycles;) {
  }
}

}  // namespace

void fill_values(Element element, void* values, int64_t count, double limit, int64_t side, std::uint64_t seed) {
  const auto launch = [&](auto* typed) {
    fill<<<static_cast<unsigned>(std::min(count / kThreads + 1, kMostBlocks)), kThreads>>>(
        typed, count, static_cast<float>(limit), side, seed);
  };
  if (element == Element::fp64) launch(static_cast<double*>(values));
  if (element == Element::fp32) launch(static_cast<float*>(values));
  if (element == Element::fp16) launch(static_cast<__half*>(values));
  if (element == Element::bf16) launch(static_cast<__nv_bfloat16*>(values));
}

void spin(int64_t cycles) { wait_for_cycles<<<1, 1>>>(cycles); }

}  // namespace dagcast::gpu
