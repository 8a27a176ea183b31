// Explicit sweeps over a line and over a square. A tile holds the field at two times.

#include "workloads/generators/stencil_grid.hpp"
#include "workloads/generators/tiled_matrix.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

TaskGraph generate(const Options& options, bool is_square) {
  const auto rows = static_cast<std::uint32_t>(options.integer("tiles", 1, INT32_MAX));
  const std::uint32_t columns = is_square ? rows : 1;
  const std::uint64_t side = options.integer("tile", 1, is_square ? kMaxTileSide : kMaxTileSide * kMaxTileSide);
  const std::uint64_t steps = options.integer("steps", 1, INT32_MAX);
  const Precision precision = options.parse("precision", parse_precision);
  check_task_count(element_count({rows, columns, std::max<std::uint64_t>(steps, 8)}));
  const std::uint64_t border = is_square ? side : 1;
  GraphBuilder builder;
  StencilGrid grid(builder, "u",
                   {rows, columns, tensor_bytes(element_count({2, side, border}), precision),
                    tensor_bytes(element_count({border}), precision)},
                   builder.kernel("stencil", {side * border, is_square ? 5U : 3U}, precision));
  for (std::uint64_t step = 0; step < steps; ++step) grid.add_step();
  return std::move(builder).build();
}

std::vector<OptionInfo> stencil_options(const char* tiles, const char* tile) {
  return {{"tiles", tiles, "tiles along each side"},
          {"tile", tile, "elements along each side of a tile"},
          {"steps", "20", "sweeps"},
          precision_option("fp64")};
}

}  // namespace

WorkloadInfo jacobi2d_workload() {
  return {"jacobi2d", "five-point Jacobi sweeps over a square", stencil_options("8", "512"),
          [](const Options& options) { return generate(options, true); }};
}

WorkloadInfo heat1d_workload() {
  return {"heat1d", "the heat equation on a line, by a three-point stencil", stencil_options("64", "262144"),
          [](const Options& options) { return generate(options, false); }};
}

}  // namespace dagcast
