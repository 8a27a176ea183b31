// The right-looking tiled Cholesky factorisation, in the order and with the priorities and hints of StarPU's
// cholesky_implicit example.

#include "workloads/generators/cholesky_unfoldings.hpp"
#include "workloads/generators/tiled_matrix.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

TaskGraph generate(const Options& options) {
  using enum AccessMode;
  GraphBuilder builder;
  TiledMatrix a(builder, options, 1.0 / 6);
  const auto potrf = a.kernel("potrf", 1);
  const auto trsm = a.kernel("trsm", 2);
  const auto syrk = a.kernel("syrk", 2);
  const auto gemm = a.kernel("gemm", 3);
  const auto split = static_cast<std::uint32_t>(options.integer("split", 1, 32));
  if (a.side() % split != 0) options.fail("split", fmt::format("it does not divide the tile of {}", a.side()));
  const CholeskyUnfoldings finer =
      split > 1 ? add_cholesky_unfoldings(builder, split, a.side() / split, a.precision()) : CholeskyUnfoldings{};
  const auto add = [&](std::uint32_t unfolding, const Task& task, std::initializer_list<Access> accesses) {
    const TaskId id = builder.add_task(task, accesses);
    if (unfolding != kNoId) builder.annotations().unfolding_of[id] = unfolding;
  };
  const std::uint32_t n = a.tiles();
  for (std::uint32_t k = 0; k < n; ++k) {
    // Unsigned wrap-around gives the negative priorities of the far corner.
    const std::uint32_t urgency = 2 * (n - k);
    add(finer.potrf, potrf(urgency, k), {{a.at(k, k), update}});
    for (std::uint32_t m = k + 1; m < n; ++m) {
      add(finer.trsm, trsm(urgency - m, k, m), {{a.at(k, k), read}, {a.at(m, k), update}});
    }
    builder.wont_use(a.at(k, k));
    for (std::uint32_t j = k + 1; j < n; ++j) {
      add(finer.syrk, syrk(urgency - 2 * j, k, j), {{a.at(j, k), read}, {a.at(j, j), update}});
      for (std::uint32_t m = j + 1; m < n; ++m) {
        add(finer.gemm, gemm(urgency - m - j, k, m, j), {{a.at(m, k), read}, {a.at(j, k), read}, {a.at(m, j), update}});
      }
      builder.wont_use(a.at(j, k));
    }
  }
  return std::move(builder).build();
}

}  // namespace

WorkloadInfo cholesky_workload() {
  std::vector<OptionInfo> options = TiledMatrix::options();
  options.push_back({"split", "1", "a task may unfold into tasks on tiles this many times narrower"});
  return {"cholesky", "tiled Cholesky factorisation", options, generate};
}

}  // namespace dagcast
