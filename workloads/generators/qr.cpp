// The tiled QR factorisation with a flat tree (Buttari, Langou, Kurzak and Dongarra, "A class of parallel tiled linear
// algebra algorithms for multicore architectures", 2009).

#include "workloads/generators/tiled_matrix.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

TaskGraph generate(const Options& options) {
  using enum AccessMode;
  GraphBuilder builder;
  TiledMatrix a(builder, options, 1.0 / 3);
  const auto geqrt = a.kernel("geqrt", 1);
  const auto ormqr = a.kernel("ormqr", 1);
  const auto tsqrt = a.kernel("tsqrt", 1);
  const auto tsmqr = a.kernel("tsmqr", 1);
  const std::uint32_t n = a.tiles();
  for (std::uint32_t k = 0; k < n; ++k) {
    // The reflectors get a datum of their own, or applying them would hold up the rest of the column.
    const DataId reflectors = builder.add_datum({a.tile_bytes(), {builder.stem("V"), {k, kNoId, kNoId}}, kNoId, true});
    builder.add_task(geqrt(0, k), {{a.at(k, k), update}, {reflectors, write}});
    for (std::uint32_t j = k + 1; j < n; ++j)
      builder.add_task(ormqr(0, k, j), {{reflectors, read}, {a.at(k, j), update}});
    for (std::uint32_t i = k + 1; i < n; ++i) {
      builder.add_task(tsqrt(0, k, i), {{a.at(i, k), update}, {a.at(k, k), update}});
      for (std::uint32_t j = k + 1; j < n; ++j)
        builder.add_task(tsmqr(0, k, i, j), {{a.at(i, k), read}, {a.at(i, j), update}, {a.at(k, j), update}});
    }
  }
  builder.use_priorities(GraphBuilder::Priorities::critical_path);
  return std::move(builder).build();
}

}  // namespace

WorkloadInfo qr_workload() { return {"qr", "tiled QR factorisation", TiledMatrix::options(), generate}; }

}  // namespace dagcast
