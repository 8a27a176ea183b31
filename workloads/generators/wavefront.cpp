// Smith-Waterman alignment of two sequences of one length, in blocks, with the block pruning of Sandes and de Melo
// ("Retrieving Smith-Waterman alignments with optimizations for megabase biological sequences using GPU", 2013).
//
// No sequences are aligned. Scores are in units of one block of matches. The best alignment follows the diagonal and
// gains `similarity` a block; leaving it costs a gap. A block can still add one for each block of diagonal that is
// left.

#include <algorithm>

#include "core/graph/graph_builder.hpp"
#include "core/units.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

constexpr double kGapPenalty = 2;
constexpr Bytes kBorderBytesPerCell = 8;  // a score, and a gap's

TaskGraph generate(const Options& options) {
  using enum AccessMode;
  const auto blocks = static_cast<std::uint32_t>(options.integer("blocks", 1, INT32_MAX));
  const std::uint64_t side = options.integer("block", 1, INT32_MAX);
  const double similarity = options.parse("similarity", parse_percentage);
  if (similarity > 1) options.fail("similarity", "it is at most 100%");
  check_task_count(element_count({blocks, blocks}));

  GraphBuilder builder;
  const auto add_datum = [&](const char* name, Bytes bytes, std::uint32_t row, std::uint32_t column,
                             bool is_temporary) {
    return builder.add_datum({bytes, {builder.stem(name), {row, column, kNoId}}, kNoId, is_temporary});
  };
  std::vector<DataId> first;
  std::vector<DataId> second;
  for (std::uint32_t index = 0; index < blocks; ++index) {
    first.push_back(add_datum("first", side, index, kNoId, false));
    second.push_back(add_datum("second", side, index, kNoId, false));
  }
  struct Borders {
    DataId right;
    DataId bottom;
    DataId corner;
  };
  std::vector<Borders> borders(std::size_t{blocks} * blocks);
  const auto at = [&](std::size_t row, std::uint32_t column) -> Borders& { return borders[row * blocks + column]; };
  const OperationId kernel = builder.kernel("smith_waterman", {side, side}, Precision::fp32);
  // Growing squares reach high scores early, and so prune the most.
  const auto add_block = [&](std::uint32_t row, std::uint32_t column) {
    const Borders own = at(row, column) = {add_datum("right", side * kBorderBytesPerCell, row, column, true),
                                           add_datum("bottom", side * kBorderBytesPerCell, row, column, true),
                                           add_datum("corner", kBorderBytesPerCell, row, column, true)};
    std::vector<Access> accesses{{first[row], read}, {second[column], read}};
    if (column > 0) accesses.push_back({at(row, column - 1).right, read});
    if (row > 0) accesses.push_back({at(row - 1, column).bottom, read});
    if (row > 0 && column > 0) accesses.push_back({at(row - 1, column - 1).corner, read});
    accesses.insert(accesses.end(), {{own.right, write}, {own.bottom, write}, {own.corner, write}});
    const auto [near, far] = std::minmax(row, column);
    const TaskId task = builder.add_task(
        {kernel, -static_cast<std::int32_t>(far), {builder.stem("block"), {row, column, kNoId}}}, accesses);
    const double score = std::max(0.0, similarity * (near + 1) - kGapPenalty * std::max(0.0, far - near - 1.0));
    builder.annotations().prunings[task] = Pruning{score, score + blocks - far};
  };
  for (std::uint32_t far = 0; far < blocks; ++far) {
    for (std::uint32_t near = 0; near < far; ++near) {
      add_block(near, far);
      add_block(far, near);
    }
    add_block(far, far);
  }
  return std::move(builder).build();
}

}  // namespace

WorkloadInfo wavefront_workload() {
  return {"wavefront",
          "Smith-Waterman blocks, of which those that cannot beat the best score so far are skipped",
          {{"blocks", "64", "blocks along each side"},
           {"block", "4096", "letters along each side of a block"},
           {"similarity", "90%", "the best score, as a share of that of equal sequences"}},
          generate};
}

}  // namespace dagcast
