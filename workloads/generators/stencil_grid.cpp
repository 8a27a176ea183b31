#include "workloads/generators/stencil_grid.hpp"

namespace dagcast {

StencilGrid::StencilGrid(GraphBuilder& builder, std::string_view name, const Layout& layout, OperationId operation)
    : builder_(builder),
      layout_(layout),
      operation_(operation),
      stem_(builder.stem(name)),
      borders_(std::size_t{layout.rows} * layout.columns * 8, kNoId) {
  builder.annotations().tiles_per_block = 0;
  const std::uint32_t border_stem = builder.stem(std::string(name) + ".border");
  for (std::uint32_t tile = 0; tile < layout.rows * layout.columns; ++tile) {
    const Home home{Home::Kind::tile, tile / layout.columns, tile % layout.columns};
    const auto add = [&](Bytes bytes, std::uint32_t stem, std::uint32_t index) {
      const DataId data =
          builder.add_datum({bytes, {stem, {home.row, layout.columns > 1 ? home.column : kNoId, index}}});
      builder.annotations().homes[data] = home;
      return data;
    };
    tiles_.push_back(add(layout.tile_bytes, stem_, kNoId));
    for (std::uint32_t index = 0; index < 8; ++index) {
      if (neighbour(tile, index / 2) != kNoId)
        border(tile, index / 2, index) = add(layout.border_bytes, border_stem, index);
    }
  }
}

std::uint32_t StencilGrid::neighbour(std::uint32_t tile, std::uint32_t side) const {
  const std::uint32_t row = tile / layout_.columns;
  const std::uint32_t column = tile % layout_.columns;
  if (side == kNorth) return row > 0 ? tile - layout_.columns : kNoId;
  if (side == kSouth) return row + 1 < layout_.rows ? tile + layout_.columns : kNoId;
  if (side == kWest) return column > 0 ? tile - 1 : kNoId;
  return column + 1 < layout_.columns ? tile + 1 : kNoId;
}

void StencilGrid::add_step() {
  std::vector<Access> accesses;
  for (std::uint32_t tile = 0; tile < tiles_.size(); ++tile) {
    accesses = {{tiles_[tile], AccessMode::update}};
    for (const std::uint32_t side : {kNorth, kSouth, kWest, kEast}) {
      if (neighbour(tile, side) == kNoId) continue;
      accesses.push_back({border(neighbour(tile, side), side ^ 1, step_), AccessMode::read});
      accesses.push_back({border(tile, side, step_ + 1), AccessMode::write});
    }
    const Label label{stem_, {step_, tile / layout_.columns, layout_.columns > 1 ? tile % layout_.columns : kNoId}};
    builder_.add_task({operation_, -static_cast<std::int32_t>(step_), label}, accesses);
  }
  ++step_;
}

}  // namespace dagcast
