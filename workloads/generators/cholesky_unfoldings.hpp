#pragma once

#include "core/graph/graph_builder.hpp"

namespace dagcast {

/// The kernels of a Cholesky factorisation as tiled algorithms themselves, as indices for `Annotations::unfolding_of`.
/// Each expects its task's accesses in the order of the `cholesky` generator.
struct CholeskyUnfoldings {
  std::uint32_t potrf = kNoId;
  std::uint32_t trsm = kNoId;
  std::uint32_t syrk = kNoId;
  std::uint32_t gemm = kNoId;
};

/// A tile is cut into `split` by `split` parts, each `side` elements wide.
CholeskyUnfoldings add_cholesky_unfoldings(GraphBuilder& builder, std::uint32_t split, std::uint64_t side,
                                           Precision precision);

}  // namespace dagcast
