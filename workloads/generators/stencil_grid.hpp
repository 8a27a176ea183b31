#pragma once

#include "core/graph/graph_builder.hpp"

namespace dagcast {

/// A field cut into tiles, for a stencil. A step of a tile updates it, reads the borders that its neighbours left in
/// the step before, and leaves its own. On a cluster each node owns one block of neighbouring tiles.
class StencilGrid {
 public:
  struct Layout {
    std::uint32_t rows;
    std::uint32_t columns;
    Bytes tile_bytes;
    Bytes border_bytes;
  };

  StencilGrid(GraphBuilder& builder, std::string_view name, const Layout& layout, OperationId operation);

  /// Tiles count row by row.
  DataId tile(std::uint32_t index) const { return tiles_[index]; }
  void add_step();

 private:
  enum Side : std::uint8_t { kNorth, kSouth, kWest, kEast };

  DataId& border(std::uint32_t tile, std::uint32_t side, std::uint32_t step) {
    return borders_[(std::size_t{tile} * 4 + side) * 2 + step % 2];
  }
  std::uint32_t neighbour(std::uint32_t tile, std::uint32_t side) const;

  GraphBuilder& builder_;
  Layout layout_;
  OperationId operation_;
  std::uint32_t stem_;
  std::vector<DataId> tiles_;
  std::vector<DataId> borders_;  // two of each, used in turns, so that a tile need not wait for its neighbours' reads
  std::uint32_t step_ = 0;
};

}  // namespace dagcast
