#include "sim/model/starpu/slab_pool.hpp"

#include <algorithm>

namespace dagcast {
namespace {

constexpr Bytes kUnitsPerLargestBuffer = 256;

}  // namespace

SlabPool::SlabPool(Bytes largest_buffer_bytes)
    : unit_bytes_(std::max<Bytes>(1, (largest_buffer_bytes + kUnitsPerLargestBuffer - 1) / kUnitsPerLargestBuffer)) {}

void SlabPool::add_slab() {
  Slab& slab = slabs_.emplace_front();
  slab.base = positions_.add(slabs_.begin()) * kUnitsPerSlab;
  slab.gaps.emplace(slab.base, kUnitsPerSlab);
  slab.widest_gap = widest_gaps_.insert(kUnitsPerSlab);
  ++empty_slabs_;
}

void SlabPool::remove_empty_slab() {
  const auto empty = std::ranges::find_if(slabs_, [](const Slab& slab) { return *slab.widest_gap == kUnitsPerSlab; });
  positions_.remove(empty->base / kUnitsPerSlab);
  widest_gaps_.erase(empty->widest_gap);
  slabs_.erase(empty);
  --empty_slabs_;
}

SlabPool::Address SlabPool::take(Bytes bytes) {
  const Units wanted = units(bytes);
  const auto slab = std::ranges::find_if(slabs_, [&](const Slab& one) { return *one.widest_gap >= wanted; });
  auto gap = slab->gaps.extract(std::ranges::find_if(slab->gaps, [&](auto one) { return one.second >= wanted; }));
  const Address address = gap.key();
  if (gap.mapped() >= 2 * wanted) slabs_.splice(slabs_.begin(), slabs_, slab);
  gap.key() += wanted;
  gap.mapped() -= wanted;
  if (gap.mapped() > 0) slab->gaps.insert(std::move(gap));
  remeasure(*slab);
  return address;
}

void SlabPool::give_back(Address address, Bytes bytes) {
  const Position slab = positions_[address / kUnitsPerSlab];
  auto gap = slab->gaps.emplace(address, units(bytes)).first;
  const auto join_next = [&](auto left) {
    const auto right = std::next(left);
    if (right == slab->gaps.end() || left->first + left->second != right->first) return;
    left->second += right->second;
    slab->gaps.erase(right);
  };
  join_next(gap);
  if (gap != slab->gaps.begin()) join_next(--gap);
  remeasure(*slab);
  if (*slab->widest_gap < kUnitsPerSlab) slabs_.splice(slabs_.begin(), slabs_, slab);
}

void SlabPool::remeasure(Slab& slab) {
  Units widest = 0;
  for (const auto& gap : slab.gaps) widest = std::max(widest, gap.second);
  auto entry = widest_gaps_.extract(slab.widest_gap);
  empty_slabs_ += (widest == kUnitsPerSlab ? 1 : 0) - (entry.value() == kUnitsPerSlab ? 1 : 0);
  entry.value() = widest;
  slab.widest_gap = widest_gaps_.insert(std::move(entry));
}

}  // namespace dagcast
