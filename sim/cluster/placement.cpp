#include "sim/cluster/placement.hpp"

#include <algorithm>

namespace dagcast {

Placement::Placement(const Machine& cluster, const TaskGraph& graph)
    : notes_(graph.annotations()), hosts_(static_cast<HostId>(cluster.members().size())), grid_rows_(hosts_) {
  for (HostId host = 0; host < hosts_; ++host) {
    const WorkerId accelerators = cluster.members()[host].machine->accelerator_count();
    if (accelerators == 0) ranks_.push_back({host});
    for (WorkerId worker = 0; worker < accelerators; ++worker) ranks_.push_back({host, {Binding::Kind::rank, worker}});
  }
  for (DataId data = 0; data < graph.data_count(); ++data) {
    if (notes_.homes[data].kind != Home::Kind::tile) continue;
    tile_rows_ = std::max(tile_rows_, notes_.homes[data].row + 1);
    tile_columns_ = std::max(tile_columns_, notes_.homes[data].column + 1);
  }
  // The squarest grid of nodes, but no wider than the tiles.
  for (HostId columns = 1; columns * columns <= hosts_ && columns <= tile_columns_; ++columns) {
    if (hosts_ % columns == 0) grid_columns_ = columns;
  }
  grid_rows_ = hosts_ / grid_columns_;
  if (tile_rows_ < grid_rows_ && tile_columns_ > tile_rows_) {
    while (grid_rows_ > tile_rows_ || hosts_ % grid_rows_ != 0) --grid_rows_;
    grid_columns_ = hosts_ / grid_rows_;
  }
}

std::optional<Placement::Seat> Placement::seat_of(TaskId task) const {
  const Binding binding = notes_.bindings[task];
  if (binding.kind == Binding::Kind::none) return std::nullopt;
  return binding.kind == Binding::Kind::node ? Seat{binding.index % hosts_} : ranks_[binding.index % ranks_.size()];
}

HostId Placement::owner_of(DataId data) const {
  const Home home = notes_.homes[data];
  if (home.kind != Home::Kind::tile) return home.kind == Home::Kind::node ? home.row % hosts_ : kNoId;
  const auto deal = [&](std::uint64_t index, std::uint32_t tiles, HostId places) {
    return static_cast<HostId>(notes_.tiles_per_block == 0 ? index * places / tiles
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
