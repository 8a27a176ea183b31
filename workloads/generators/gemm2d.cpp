// Every block-row of A times every block-column of B, as independent tasks that only read: the memory-bound
// scheduling benchmark of Gonthier, Marchal and Thibault.

#include "workloads/generators/tiled_matrix.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

TaskGraph generate(const Options& options) {
  const auto blocks = static_cast<std::uint32_t>(options.integer("blocks", 1, INT32_MAX));
  const std::uint64_t tile = options.integer("tile", 1, kMaxTileSide);
  const std::uint64_t depth = options.integer("depth", 1, kMaxTileSide);
  const Precision precision = options.parse("precision", parse_precision);
  check_task_count(element_count({blocks, blocks}));

  GraphBuilder builder;
  const Bytes block_bytes = tensor_bytes(element_count({tile, depth}), precision);
  for (const char* matrix : {"A", "B"}) {
    for (std::uint32_t i = 0; i < blocks; ++i)
      builder.annotations().homes[builder.add_datum({block_bytes, {builder.stem(matrix), {i, kNoId, kNoId}}})] = {
          Home::Kind::tile, i};
  }
  const OperationId gemm = builder.kernel("gemm", {tile, tile, depth}, precision);
  const std::uint32_t stem = builder.stem("gemm");
  for (std::uint32_t x = 0; x < blocks; ++x) {
    for (std::uint32_t y = 0; y < blocks; ++y) {
      builder.add_task({gemm, 0, {stem, {x, y, kNoId}}}, {{y, AccessMode::read}, {blocks + x, AccessMode::read}});
    }
  }
  builder.submit_before_start();
  return std::move(builder).build();
}

}  // namespace

WorkloadInfo gemm2d_workload() {
  return {"gemm2d",
          "independent products that share their inputs",
          {{"blocks", "20", "block-rows of A, and block-columns of B"},
           {"tile", "960", "height of a block-row, in elements"},
           {"depth", "3840", "its length"},
           precision_option("fp32")},
          generate};
}

}  // namespace dagcast
