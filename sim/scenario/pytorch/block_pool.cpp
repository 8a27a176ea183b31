#include "sim/scenario/pytorch/block_pool.hpp"

#include <algorithm>
#include <utility>

namespace dagcast {
namespace {

constexpr Bytes kMebibyte = 1 << 20;
constexpr Bytes kBlockUnit = 512;
constexpr Bytes kLargestSmallBlock = kMebibyte;
constexpr Bytes kSegmentUnit = 2 * kMebibyte;
// Blocks between the small ones and this size share segments of twice this size.
constexpr Bytes kSmallestLoneBlock = 10 * kMebibyte;

Bytes round_up(Bytes bytes, Bytes unit) { return std::max<Bytes>(1, (bytes + unit - 1) / unit) * unit; }

}  // namespace

BlockPool::Address BlockPool::add_segment(Bytes bytes, bool is_small) {
  const Bytes size = is_small || bytes >= kSmallestLoneBlock ? round_up(bytes, kSegmentUnit) : 2 * kSmallestLoneBlock;
  if (reserved_bytes_ + size > capacity_bytes_) return_free_segments();
  peak_bytes_ = std::max(peak_bytes_, reserved_bytes_ += size);
  ++taken_;
  const Address address = std::exchange(next_address_, next_address_ + size);
  blocks_[address] = {size, address, is_small};
  return address;
}

void BlockPool::return_free_segments() {
  for (auto& list : free_lists_) {
    std::erase_if(list, [&](std::pair<Bytes, Address> entry) {
      const auto block = blocks_.find(entry.second);
      const auto next = std::next(block);
      if (block->second.segment != entry.second || (next != blocks_.end() && next->second.segment == entry.second))
        return false;
      reserved_bytes_ -= entry.first;
      ++returned_;
      blocks_.erase(block);
      return true;
    });
  }
}

// The smallest free block that is large enough.
BlockPool::Address BlockPool::allocate(Bytes bytes) {
  bytes = round_up(bytes, kBlockUnit);
  const bool is_small = bytes <= kLargestSmallBlock;
  auto& list = free_list(is_small);
  const auto best = list.lower_bound({bytes, 0});
  const Address address = best == list.end() ? add_segment(bytes, is_small) : list.extract(best).value().second;
  Block& block = blocks_.at(address);
  block.is_free = false;
  if (const Bytes rest = block.bytes - bytes; is_small ? rest > 0 : rest > kLargestSmallBlock) {
    block.bytes = bytes;
    blocks_[address + bytes] = {rest, block.segment, is_small, true};
    list.emplace(rest, address + bytes);
  }
  return address;
}

void BlockPool::free(Address address) {
  auto block = blocks_.find(address);
  auto& list = free_list(block->second.is_small);
  const auto is_free_neighbour = [&](auto other) {
    return other->second.is_free && other->second.segment == block->second.segment;
  };
  if (const auto next = std::next(block); next != blocks_.end() && is_free_neighbour(next)) {
    list.erase({next->second.bytes, next->first});
    block->second.bytes += next->second.bytes;
    blocks_.erase(next);
  }
  if (block != blocks_.begin() && is_free_neighbour(std::prev(block))) {
    const auto before = std::prev(block);
    list.erase({before->second.bytes, before->first});
    before->second.bytes += block->second.bytes;
    blocks_.erase(std::exchange(block, before));
  }
  block->second.is_free = true;
  list.emplace(block->second.bytes, block->first);
}

}  // namespace dagcast
