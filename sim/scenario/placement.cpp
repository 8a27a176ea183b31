#include "sim/scenario/placement.hpp"

#include <algorithm>

namespace dagcast {

Placement::Placement(const Machine& cluster, const TaskGraph& graph)
    : notes_(graph.annotations()), nodes_(static_cast<ClusterNodeId>(cluster.members().size())), grid_rows_(nodes_) {
  for (ClusterNodeId node = 0; node < nodes_; ++node) {
    const WorkerId accelerators = cluster.members()[node].machine->accelerator_count();
    if (accelerators == 0) ranks_.push_back({node});
    for (WorkerId worker = 0; worker < accelerators; ++worker) ranks_.push_back({node, {Binding::Kind::rank, worker}});
  }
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

std::size_t rank_count(const Machine& machine) {
  std::size_t count = machine.members().empty() ? std::max(1U, machine.accelerator_count()) : 0;
  for (const Machine::Member& member : machine.members()) count += rank_count(*member.machine);
  return count;
}

}  // namespace dagcast
