#pragma once

#include <array>
#include <map>
#include <set>

#include "core/ids.hpp"

namespace dagcast {

/// PyTorch's caching allocator for one GPU, with its default settings (c10/cuda/CUDACachingAllocator.cpp). It takes
/// segments from the driver, cuts blocks from them, and gives a segment back only when the memory is full.
class BlockPool {
 public:
  using Address = std::uint64_t;

  explicit BlockPool(Bytes capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  /// It goes beyond the capacity if it must.
  Address allocate(Bytes bytes);
  void free(Address address);

  Bytes peak_reserved_bytes() const { return peak_bytes_; }
  /// Calls to the driver so far.
  std::uint64_t segments_taken() const { return taken_; }
  std::uint64_t segments_returned() const { return returned_; }

 private:
  struct Block {
    Bytes bytes;
    Address segment;
    bool is_small;
    bool is_free = false;
  };

  Address add_segment(Bytes bytes, bool is_small);
  void return_free_segments();
  std::set<std::pair<Bytes, Address>>& free_list(bool is_small) { return free_lists_.at(is_small ? 1 : 0); }

  Bytes capacity_bytes_;
  std::map<Address, Block> blocks_;
  std::array<std::set<std::pair<Bytes, Address>>, 2> free_lists_;
  Address next_address_ = 0;
  Bytes reserved_bytes_ = 0;
  Bytes peak_bytes_ = 0;
  std::uint64_t taken_ = 0;
  std::uint64_t returned_ = 0;
};

}  // namespace dagcast
