// Operation and element counts of the built-in kernels. A multiply-add is two operations. Elements are those read
// plus those written, each once per pass over it. The factorisations follow LAPACK Working Note 41.

#include <algorithm>
#include <array>

#include "core/graph/kernel.hpp"

namespace dagcast {
namespace {

using Dimensions = std::span<const double>;

double product(Dimensions d) {
  double result = 1;
  for (const double dimension : d) result *= dimension;
  return result;
}

Work gemm(Dimensions d) { return {2 * product(d), d[0] * d[2] + d[2] * d[1] + 2 * d[0] * d[1]}; }
Work syrk(Dimensions d) { return {d[1] * d[0] * (d[0] + 1), d[0] * d[1] + d[0] * (d[0] + 1)}; }
Work trsm(Dimensions d) { return {d[0] * d[1] * d[1], d[1] * (d[1] + 1) / 2 + 2 * d[0] * d[1]}; }
Work potrf(Dimensions d) { return {d[0] * (d[0] + 1) * (2 * d[0] + 1) / 6, d[0] * (d[0] + 1)}; }
Work getrf(Dimensions d) { return {d[0] * (d[0] - 1) * (4 * d[0] + 1) / 6, 2 * d[0] * d[0]}; }
// The tile kernels of a QR factorisation, in thirds of the tile's side cubed.
template <int Thirds, int Tiles>
Work householder(Dimensions d) {
  return {Thirds * d[0] * d[0] * d[0] / 3, Tiles * d[0] * d[0]};
}

Work stencil(Dimensions d) { return {d[0] * d[1], 2 * d[0]}; }
// Each rating adds an outer product to one triangle, and a multiple of its factors to the right-hand side.
Work als_gram(Dimensions d) { return {d[0] * d[1] * (d[1] + 3), d[0] * (d[1] + 2)}; }
Work als_solve(Dimensions d) { return {d[0] * d[1] * d[1] * (d[1] / 3 + 2), d[0] * d[1] * (d[1] + 2)}; }
// With affine gaps: nine additions and comparisons a cell, and only the block's borders in memory.
Work smith_waterman(Dimensions d) { return {9 * d[0] * d[1], 5 * (d[0] + d[1])}; }

Work dense(Dimensions d) { return {2 * product(d), d[0] * d[2] + d[2] * d[1] + d[0] * d[1]}; }

Work convolution(Dimensions d) {
  const double weights = d[4] * d[1] / d[9] * d[5] * d[6];
  const double output_positions = d[0] * d[7] * d[8];
  return {2 * weights * output_positions, product(d.first(4)) + weights + output_positions * d[4]};
}

template <int Passes>
Work pooling(Dimensions d) {
  const double outputs = d[0] * d[1] * d[6] * d[7];
  return {outputs * d[4] * d[5], Passes * (product(d.first(4)) + outputs)};
}

// A fused kernel that keeps no score matrix: 2 matrix products forward, and 5 backward, one of them recomputed.
template <int Products, int Passes>
Work attention(Dimensions d) {
  const bool is_whole = d.size() > 4;
  const double queries = d[2];
  const double keys = is_whole ? d[4] : queries;
  // Under a causal mask the first query sees one key, and each later one sees one more.
  const double rising = is_whole && d[6] == kCausalMask ? std::min(queries, keys) : 0;
  const double scores = queries * keys - rising * (2 * keys - rising - 1) / 2;
  const double rows = d[1] * queries + (is_whole ? d[5] : d[1]) * keys;
  return {2 * Products * d[0] * d[1] * d[3] * scores, Passes * d[0] * d[3] * rows / 2};
}

template <int Flops, int Passes>
Work per_element(Dimensions d) {
  return {Flops * product(d), Passes * product(d)};
}

// The gradient is dense: the whole table is cleared, then the rows that were looked up are added to.
Work embedding_weights(Dimensions d) { return {d[0] * d[1], 3 * d[0] * d[1] + d[2] * d[1]}; }
Work embedding_forward(Dimensions d) { return {0, 2 * d[0] * d[1]}; }

template <int Products>
Work batched_products(Dimensions d) {
  const Work one = dense(d.subspan(1));
  return {Products * d[0] * one.flops, Products * d[0] * one.bytes};
}

Work synthetic(Dimensions d) { return {d[0], d[1]}; }

constexpr std::string_view kConvolution = "NxCxHxWxKxRxSxPxQxG";
constexpr std::string_view kAttention = "NxAxTxD[xSxGxM]";
constexpr std::string_view kPooling = "NxCxHxWxRxSxPxQ";

constexpr std::array kCatalog{
    KernelInfo{"gemm", "MxNxK", gemm, "gemm_nn"},
    KernelInfo{"gemm_nn", "MxNxK", gemm, "gemm"},
    KernelInfo{"syrk", "NxK", syrk},
    KernelInfo{"trsm", "MxN", trsm},
    KernelInfo{"trsm_ll", "MxN", trsm, "trsm"},
    KernelInfo{"trsm_ru", "MxN", trsm, "trsm"},
    KernelInfo{"potrf", "N", potrf},
    KernelInfo{"getrf", "N", getrf},
    KernelInfo{"geqrt", "N", householder<4, 3>},
    KernelInfo{"ormqr", "N", householder<6, 3>},
    KernelInfo{"tsqrt", "N", householder<6, 3>},
    KernelInfo{"tsmqr", "N", householder<12, 5>},
    KernelInfo{"stencil", "ExP", stencil},
    KernelInfo{"wave", "E", per_element<33, 4>},
    KernelInfo{"copy", "E", per_element<0, 2>},
    KernelInfo{"correlate", "E", per_element<2, 4>},
    KernelInfo{"als_gram", "RxK", als_gram},
    KernelInfo{"als_solve", "MxK", als_solve},
    KernelInfo{"smith_waterman", "MxN", smith_waterman},
    KernelInfo{"dense_forward", "MxNxK", dense, "gemm"},
    KernelInfo{"dense_backward", "MxNxK", dense, "gemm"},
    KernelInfo{"dense_weights", "MxNxK", dense, "gemm"},
    KernelInfo{"conv_forward", kConvolution, convolution},
    KernelInfo{"conv_backward", kConvolution, convolution},
    KernelInfo{"conv_weights", kConvolution, convolution},
    KernelInfo{"maxpool_forward", kPooling, pooling<1>},
    KernelInfo{"maxpool_backward", kPooling, pooling<2>},
    KernelInfo{"avgpool_forward", kPooling, pooling<1>},
    KernelInfo{"avgpool_backward", kPooling, pooling<1>},
    KernelInfo{"batchnorm_forward", "NxCxL", per_element<5, 3>},
    KernelInfo{"batchnorm_backward", "NxCxL", per_element<9, 5>},
    KernelInfo{"layernorm_forward", "MxC", per_element<5, 2>},
    KernelInfo{"layernorm_backward", "MxC", per_element<9, 3>},
    KernelInfo{"bias_forward", "NxCxL", per_element<1, 2>},
    KernelInfo{"bias_weights", "NxCxL", per_element<1, 1>},
    KernelInfo{"relu_forward", "E", per_element<1, 2>},
    KernelInfo{"relu_backward", "E", per_element<1, 3>},
    KernelInfo{"gelu_forward", "E", per_element<8, 2>},
    KernelInfo{"gelu_backward", "E", per_element<14, 3>},
    KernelInfo{"dropout_forward", "E", per_element<1, 2>},
    KernelInfo{"dropout_backward", "E", per_element<1, 2>},
    KernelInfo{"concat_forward", "E", per_element<0, 2>},
    KernelInfo{"concat_backward", "E", per_element<0, 2>},
    KernelInfo{"attention_forward", kAttention, attention<2, 4>},
    KernelInfo{"attention_backward", kAttention, attention<5, 8>},
    KernelInfo{"embedding_forward", "MxCxV", embedding_forward},
    KernelInfo{"embedding_weights", "MxCxV", embedding_weights},
    KernelInfo{"matmul_forward", "BxMxNxK", batched_products<1>, "gemm"},
    KernelInfo{"matmul_backward", "BxMxNxK", batched_products<2>, "gemm"},
    KernelInfo{"softmax_forward", "MxC", per_element<5, 2>, "layernorm_forward"},
    KernelInfo{"softmax_backward", "MxC", per_element<4, 3>, "layernorm_backward"},
    KernelInfo{"elementwise_forward", "E", per_element<1, 2>, "relu_forward"},
    KernelInfo{"elementwise_backward", "E", per_element<1, 3>, "relu_backward"},
    KernelInfo{"add", "E", per_element<1, 3>},
    KernelInfo{"merge", "E", per_element<1, 3>, "add"},
    KernelInfo{"cross_entropy", "MxC", per_element<5, 3>},
    KernelInfo{"sgd_update", "E", per_element<2, 3>},
    KernelInfo{"momentum_update", "E", per_element<4, 5>},
    KernelInfo{"adam_update", "E", per_element<12, 7>},
    KernelInfo{"synthetic", "FxE", synthetic},
};

}  // namespace

std::span<const KernelInfo> kernel_catalog() { return kCatalog; }

}  // namespace dagcast
