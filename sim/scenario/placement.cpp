#include "sim/scenario/placement.hpp"

#include <algorithm>

namespace dagcast {

Placement::Placement(const Machine& cluster, const TaskGraph& graph)
    : notes_(graph.annotations()), nodes_(static_cast<ClusterNodeId>(cluster.members().size())), grid_rows_(nodes_) {
  for (const Machine::Seat seat : cluster.seats())
    ranks_.push_back({seat.node, seat.worker == kNoId ? Binding{} : Binding{Binding::Kind::rank, seat.worker}});
  for (DataId data = 0; data < graph.data_count(); ++data) {
    if (notes_.homes[data].kind != Home::Kind::tile) continue;
    tile_rows_ = std::max(tile_rows_, notes_.homes[data].row + 1);
    tile_columns_ = std::max(tile_columns_, notes_.homes[data].column + 1);
  }
  // The squarest grid of nodes, but no wider than the tiles.
  for (ClusterNodeId columns = 1; columns * columns <= nodes_ && columns <= tile_columns_; ++columns) {
    if (nodes_ % columns == 0) grid_columns_ = columns;
  }
  grid_rows_ = nodes_ / grid_columns_;
  if (tile_rows_ < grid_rows_ && tile_columns_ > tile_rows_) {
    while (grid_rows_ > tile_rows_ || nodes_ % grid_rows_ != 0) --grid_rows_;
    grid_columns_ = nodes_ / grid_rows_;
  }
}

std::optional<Placement::Seat> Placement::seat_of(TaskId task) const {
  const Binding binding = notes_.bindings[task];
  if (binding.kind == Binding::Kind::none) return std::nullopt;
  return binding.kind == Binding::Kind::node ? Seat{binding.index % nodes_} : ranks_[binding.index % ranks_.size()];
}

ClusterNodeId Placement::owner_of(DataId data) const {
  const Home home = notes_.homes[data];
  if (home.kind != Home::Kind::tile) return home.kind == Home::Kind::node ? home.row % nodes_ : kNoId;
  const auto deal = [&](std::uint64_t index, std::uint32_t tiles, ClusterNodeId places) {
    return static_cast<ClusterNodeId>(notes_.tiles_per_block == 0 ? index * places / tiles
                                                                  : index / notes_.tiles_per_block % places);
  };
  return deal(home.row, tile_rows_, grid_rows_) * grid_columns_ + deal(home.column, tile_columns_, grid_columns_);
}

}  // namespace dagcast
