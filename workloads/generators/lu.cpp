// The right-looking tiled LU factorisation without pivoting, in the order and with the priorities and hints of
// StarPU's implicit LU example.

#include "workloads/generators/tiled_matrix.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

TaskGraph generate(const Options& options) {
  using enum AccessMode;
  GraphBuilder builder;
  TiledMatrix a(builder, options, 1.0 / 3);
  const auto getrf = a.kernel("getrf", 1);
  const auto solve_row = a.kernel("trsm_ll", 2);
  const auto solve_column = a.kernel("trsm_ru", 2);
  const auto gemm = a.kernel("gemm_nn", 3);
  const std::uint32_t n = a.tiles();
  for (std::uint32_t k = 0; k < n; ++k) {
    builder.add_task(getrf(3 * (n - k), k), {{a.at(k, k), update}});
    for (std::uint32_t i = k + 1; i < n; ++i) {
      builder.add_task(solve_row(3 * n - 2 * k - i, k, i), {{a.at(k, k), read}, {a.at(k, i), update}});
      builder.add_task(solve_column(3 * n - 2 * k - i, k, i), {{a.at(k, k), read}, {a.at(i, k), update}});
    }
    builder.wont_use(a.at(k, k));
    for (std::uint32_t i = k + 1; i < n; ++i) {
      for (std::uint32_t j = k + 1; j < n; ++j) {
        builder.add_task(gemm(3 * n - k - i - j, k, i, j),
                         {{a.at(i, k), read}, {a.at(k, j), read}, {a.at(i, j), update}});
      }
    }
    for (std::uint32_t i = k + 1; i < n; ++i) {
      builder.wont_use(a.at(i, k));
      builder.wont_use(a.at(k, i));
    }
  }
  return std::move(builder).build();
}

}  // namespace

WorkloadInfo lu_workload() {
  return {"lu", "tiled LU factorisation, without pivoting", TiledMatrix::options(), generate};
}

}  // namespace dagcast
