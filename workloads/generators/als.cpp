// Alternating least squares on a sparse matrix of ratings. Each half of an iteration solves for one side's factors,
// block by block, from the normal equations that its ratings and the other side's factors add up to. Blocks differ in
// their ratings: the kth of each side is k to the power `skew` times less popular than the first.

#include <cmath>

#include "core/graph/graph_builder.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

constexpr Bytes kBytesPerRating = 8;  // an index and a value

struct Side {
  const char* name;
  std::uint64_t rows;  // of one block
  std::vector<DataId> factors = {};
  std::vector<DataId> ratings = {};  // each side keeps them in its own order
};

TaskGraph generate(const Options& options) {
  using enum AccessMode;
  const auto blocks = static_cast<std::uint32_t>(options.integer("blocks", 1, INT32_MAX));
  const std::uint64_t rank = options.integer("factors", 1, 65536);
  const auto iterations = static_cast<std::uint32_t>(options.integer("iterations", 1, INT32_MAX));
  const auto total_ratings = static_cast<double>(options.integer("ratings", 1, std::int64_t{1} << 40));
  const double skew = options.non_negative("skew");
  check_task_count(2 * element_count({iterations, blocks, blocks + 1}));
  const auto rows_of = [&](const char* option) -> std::uint64_t {
    return (options.integer(option, 1, INT32_MAX) + blocks - 1) / blocks;
  };
  std::array sides{Side{"users", rows_of("users")}, Side{"items", rows_of("items")}};
  double popularity = 0;
  for (std::uint32_t block = 0; block < blocks; ++block) popularity += std::pow(block + 1, -skew);
  const auto ratings_in = [&](std::uint32_t row, std::uint32_t column) {
    return static_cast<std::uint64_t>(std::max(
        1.0, std::round(total_ratings * std::pow((row + 1.0) * (column + 1), -skew) / popularity / popularity)));
  };

  GraphBuilder builder;
  const auto add_datum = [&](const Side& side, const char* what, Bytes bytes, std::uint32_t row, std::uint32_t column,
                             bool is_temporary) {
    const DataId data = builder.add_datum(
        {bytes, {builder.stem(fmt::format("{}.{}", side.name, what)), {row, column, kNoId}}, kNoId, is_temporary});
    builder.annotations().homes[data] = {Home::Kind::tile, row};
    return data;
  };
  for (Side& side : sides) {
    for (std::uint32_t row = 0; row < blocks; ++row) {
      side.factors.push_back(add_datum(side, "factors", tensor_bytes(element_count({side.rows, rank}), Precision::fp32),
                                       row, kNoId, false));
      for (std::uint32_t column = 0; column < blocks; ++column)
        side.ratings.push_back(
            add_datum(side, "ratings", kBytesPerRating * ratings_in(row, column), row, column, false));
    }
  }
  for (std::uint32_t half = 0; half < 2 * iterations; ++half) {
    const Side& side = sides.at(half % 2);
    for (std::uint32_t row = 0; row < blocks; ++row) {
      const DataId equations =
          add_datum(side, "equations", tensor_bytes(element_count({side.rows, rank, rank + 3}) / 2, Precision::fp32),
                    row, half, true);
      for (std::uint32_t column = 0; column < blocks; ++column) {
        builder.add_task({builder.kernel("als_gram", {ratings_in(row, column), rank}, Precision::fp32),
                          0,
                          {builder.stem("gram"), {half, row, column}}},
                         {{side.ratings[row * blocks + column], read},
                          {sides.at(1 - half % 2).factors[column], read},
                          {equations, accumulate}});
      }
      builder.add_task({builder.kernel("als_solve", {side.rows, rank}, Precision::fp32),
                        0,
                        {builder.stem("solve"), {half, row, kNoId}}},
                       {{equations, read}, {side.factors[row], write}});
    }
  }
  builder.use_priorities(GraphBuilder::Priorities::critical_path);
  return std::move(builder).build();
}

}  // namespace

WorkloadInfo als_workload() {
  return {"als",
          "alternating least squares on ratings of uneven density",
          {{"users", "72000", "rows of the matrix"},
           {"items", "10000", "its columns"},
           {"ratings", "10000000", "its entries"},
           {"factors", "32", "latent factors"},
           {"blocks", "16", "blocks along each side"},
           {"iterations", "5", "passes over both sides"},
           {"skew", "0.5", "exponent of the blocks' popularity; 0 for even blocks"}},
          generate};
}

}  // namespace dagcast
