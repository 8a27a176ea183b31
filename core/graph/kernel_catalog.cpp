// Operation and element counts of the built-in kernels. A multiply-add is two operations. Elements are those read
// plus those written, each once per pass over it. The factorisations follow LAPACK Working Note 41.

#include <algorithm>
#include <array>

#include "core/graph/kernel.hpp"

namespace dagcast {
namespace {

using Dimensions = std::span<const double>;

double volume(Dimensions d) {
  double result = 1;
  for (const double dimension : d) result *= dimension;
  return result;
}

Work gemm(Dimensions d) { return {2 * volume(d), d[0] * d[2] + d[2] * d[1] + 2 * d[0] * d[1]}; }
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

Work dense(Dimensions d) { return {2 * volume(d), d[0] * d[2] + d[2] * d[1] + d[0] * d[1]}; }

Work sliding_product(Dimensions d) {
  const double weights = d[4] * d[1] / d[9] * d[5] * d[6];
  const double output_positions = d[0] * d[7] * d[8];
  return {2 * weights * output_positions, volume(d.first(4)) + weights + output_positions * d[4]};
}

template <int Passes>
Work pooling(Dimensions d) {
  const double outputs = d[0] * d[1] * d[6] * d[7];
  return {outputs * d[4] * d[5], Passes * (volume(d.first(4)) + outputs)};
}

// A fused kernel that keeps no score matrix: 2 matrix products forward, and 5 backward, one of them recomputed.
template <int Products, int Passes>
Work fused_attention(Dimensions d) {
  const bool is_whole = d.size() > 4;
  const double rows = d[1] * d[2] + (is_whole ? d[5] * d[4] : d[1] * d[2]);
  return {2 * Products * d[0] * d[1] * d[3] * attention_scores(d), Passes * d[0] * d[3] * rows / 2};
}

template <int Flops, int Passes>
Work per_element(Dimensions d) {
  return {Flops * volume(d), Passes * volume(d)};
}

// The gradient is dense: the whole table is cleared, then the rows that were looked up are added to.
Work embedding_weights(Dimensions d) { return {d[0] * d[1], 3 * d[0] * d[1] + d[2] * d[1]}; }
Work embedding_forward(Dimensions d) { return {0, 2 * d[0] * d[1]}; }

template <int Products>
Work batched_products(Dimensions d) {
  const Work one = dense(d.subspan(1));
  return {Products * d[0] * one.flops, Products * d[0] * one.bytes};
}

// The rows are shared out evenly, and each expert has weights of its own.
Work experts(Dimensions d) { return {2 * volume(d.first(3)), d[0] * d[2] + d[3] * d[2] * d[1] + d[0] * d[1]}; }

Work synthetic(Dimensions d) { return {d[0], d[1]}; }

constexpr std::string_view kConvolution = "NxCxHxWxKxRxSxPxQxG";
constexpr std::string_view kAttention = "NxAxTxD[xSxGxM[xW]]";
constexpr std::string_view kPooling = "NxCxHxWxRxSxPxQ";

using enum KernelFamily;

constexpr std::array kCatalog{
    KernelInfo{"gemm", "MxNxK", gemm, product, "gemm_nn"},
    KernelInfo{"gemm_nn", "MxNxK", gemm, product, "gemm"},
    KernelInfo{"syrk", "NxK", syrk},
    KernelInfo{"trsm", "MxN", trsm},
    KernelInfo{"trsm_ll", "MxN", trsm, other, "trsm"},
    KernelInfo{"trsm_ru", "MxN", trsm, other, "trsm"},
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
    KernelInfo{"dense_forward", "MxNxK", dense, product, "gemm"},
    KernelInfo{"dense_backward", "MxNxK", dense, product, "gemm"},
    KernelInfo{"dense_weights", "MxNxK", dense, product, "gemm"},
    KernelInfo{"experts_forward", "MxNxKxE", experts, product, "dense_forward"},
    KernelInfo{"experts_backward", "MxNxKxE", experts, product, "dense_backward"},
    KernelInfo{"experts_weights", "MxNxKxE", experts, product, "dense_weights"},
    KernelInfo{"matmul_forward", "BxMxNxK", batched_products<1>, product, "gemm"},
    KernelInfo{"matmul_backward", "BxMxNxK", batched_products<2>, product, "gemm", 2},
    KernelInfo{"conv_forward", kConvolution, sliding_product, convolution},
    KernelInfo{"conv_backward", kConvolution, sliding_product, convolution},
    KernelInfo{"conv_weights", kConvolution, sliding_product, convolution},
    KernelInfo{"attention_forward", kAttention, fused_attention<2, 4>, attention},
    KernelInfo{"attention_backward", kAttention, fused_attention<5, 8>, attention},
    KernelInfo{"flash2_forward", kAttention, fused_attention<2, 4>, attention, "attention_forward"},
    KernelInfo{"flash2_backward", kAttention, fused_attention<5, 8>, attention, "attention_backward"},
    KernelInfo{"triton_forward", kAttention, fused_attention<2, 4>, attention, "flash2_forward"},
    KernelInfo{"triton_backward", kAttention, fused_attention<5, 8>, attention, "flash2_backward"},
    KernelInfo{"maxpool_forward", kPooling, pooling<1>, scalar_stream},
    KernelInfo{"maxpool_backward", kPooling, pooling<2>, scalar_stream},
    KernelInfo{"avgpool_forward", kPooling, pooling<1>, scalar_stream},
    KernelInfo{"avgpool_backward", kPooling, pooling<1>, scalar_stream},
    KernelInfo{"batchnorm_forward", "NxCxL", per_element<5, 3>, stream},
    KernelInfo{"batchnorm_backward", "NxCxL", per_element<9, 5>, stream},
    KernelInfo{"layernorm_forward", "MxC", per_element<5, 2>, scalar_stream},
    KernelInfo{"layernorm_backward", "MxC", per_element<9, 3>, scalar_stream},
    KernelInfo{"rmsnorm_forward", "MxC", per_element<4, 2>, stream, "layernorm_forward"},
    KernelInfo{"rmsnorm_backward", "MxC", per_element<8, 3>, stream, "layernorm_backward"},
    KernelInfo{"softmax_forward", "MxC", per_element<5, 2>, scalar_stream, "layernorm_forward"},
    KernelInfo{"softmax_backward", "MxC", per_element<4, 3>, scalar_stream, "layernorm_backward"},
    KernelInfo{"bias_forward", "NxCxL", per_element<1, 2>, stream},
    KernelInfo{"bias_weights", "NxCxL", per_element<1, 1>, stream},
    KernelInfo{"relu_forward", "E", per_element<1, 2>, stream},
    KernelInfo{"relu_backward", "E", per_element<1, 3>, stream},
    KernelInfo{"gelu_forward", "E", per_element<8, 2>, stream},
    KernelInfo{"gelu_backward", "E", per_element<14, 3>, stream},
    KernelInfo{"swiglu_forward", "E", per_element<5, 3>, stream},
    KernelInfo{"swiglu_backward", "E", per_element<10, 5>, stream},
    KernelInfo{"rope_forward", "E", per_element<3, 2>, stream},
    KernelInfo{"rope_backward", "E", per_element<3, 2>, stream, "rope_forward"},
    KernelInfo{"dropout_forward", "E", per_element<1, 2>, stream},
    KernelInfo{"dropout_backward", "E", per_element<1, 2>, stream},
    KernelInfo{"concat_forward", "E", per_element<0, 2>, stream},
    KernelInfo{"concat_backward", "E", per_element<0, 2>, stream},
    KernelInfo{"permute_forward", "E", per_element<0, 2>, scalar_stream},
    KernelInfo{"permute_backward", "E", per_element<0, 2>, scalar_stream, "permute_forward"},
    KernelInfo{"mask_forward", "E", per_element<1, 2>, scalar_stream},
    KernelInfo{"mask_backward", "E", per_element<1, 2>, scalar_stream, "mask_forward"},
    KernelInfo{"embedding_forward", "MxCxV", embedding_forward, stream},
    KernelInfo{"embedding_weights", "MxCxV", embedding_weights, stream},
    KernelInfo{"elementwise_forward", "E", per_element<1, 2>, stream, "relu_forward"},
    KernelInfo{"elementwise_backward", "E", per_element<1, 3>, stream, "relu_backward"},
    KernelInfo{"add", "E", per_element<1, 3>, stream},
    KernelInfo{"merge", "E", per_element<1, 3>, stream, "add"},
    KernelInfo{"cross_entropy", "MxC", per_element<5, 3>, stream},
    KernelInfo{"sgd_update", "E", per_element<2, 3>, stream},
    KernelInfo{"momentum_update", "E", per_element<4, 5>, stream},
    KernelInfo{"adam_update", "E", per_element<12, 7>, stream},
    // Each of these is a formula that Hugging Face's models spell out in PyTorch's plain operators. The passes are
    // those of 16-bit values, where a pass over a copy in fp32 counts twice.
    KernelInfo{"eager_rmsnorm_forward", "MxC", per_element<4, 18>, stream, "", 8},
    KernelInfo{"eager_rmsnorm_backward", "MxC", per_element<12, 46>, stream, "", 14},
    KernelInfo{"eager_gelu_forward", "E", per_element<8, 18>, stream, "", 8},
    KernelInfo{"eager_gelu_backward", "E", per_element<14, 28>, stream, "", 11},
    KernelInfo{"eager_swiglu_forward", "E", per_element<5, 5>, stream, "", 2},
    KernelInfo{"eager_swiglu_backward", "E", per_element<10, 9>, stream, "", 3},
    KernelInfo{"eager_rope_forward", "E", per_element<4, 10>, scalar_stream, "", 5},
    KernelInfo{"eager_rope_backward", "E", per_element<5, 15>, scalar_stream, "", 9},
    KernelInfo{"eager_cross_entropy", "MxC", per_element<9, 6>, stream, "", 4},
    KernelInfo{"synthetic", "FxE", synthetic},
};

}  // namespace

double attention_scores(std::span<const double> dimensions) {
  const double queries = dimensions[2];
  if (dimensions.size() == 4) return queries * queries;
  const double keys = dimensions.size() > 7 ? std::min(dimensions[4], dimensions[7]) : dimensions[4];
  // Under a causal mask the first query sees one key, and each later one sees one more.
  const double rising = dimensions[6] == kCausalMask ? std::min(queries, keys) : 0;
  return queries * keys - rising * (2 * keys - rising - 1) / 2;
}

std::span<const KernelInfo> kernel_catalog() { return kCatalog; }

}  // namespace dagcast
