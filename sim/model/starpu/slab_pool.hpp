#pragma once

#include <list>
#include <map>
#include <set>
#include <vector>

#include "core/ids.hpp"

namespace dagcast {

/// Small buffers, carved from slabs that each hold eight of the largest. A slab counts against its memory in full for
/// as long as one buffer in it lives, so evicting small data does not always make room for a large one.
class SlabPool {
 public:
  using Address = std::uint32_t;

  explicit SlabPool(Bytes largest_buffer_bytes);

  Bytes slab_bytes() const { return unit_bytes_ * kUnitsPerSlab; }
  int empty_slabs() const { return empty_slabs_; }
  bool has_gap_for(Bytes bytes) const { return !widest_gaps_.empty() && *widest_gaps_.rbegin() >= units(bytes); }

  void add_slab();
  void remove_empty_slab();
  /// The first gap that is wide enough, in the slab that was last added, freed into or found roomy. There must be one.
  Address take(Bytes bytes);
  void give_back(Address address, Bytes bytes);

 private:
  using Units = std::uint32_t;
  static constexpr Units kUnitsPerSlab = 2048;

  struct Slab {
    Address base;
    std::map<Address, Units> gaps;
    std::multiset<Units>::iterator widest_gap;
  };
  using Position = std::list<Slab>::iterator;

  Units units(Bytes bytes) const { return std::max<Bytes>(1, (bytes + unit_bytes_ - 1) / unit_bytes_); }
  void remeasure(Slab& slab);

  Bytes unit_bytes_;
  std::list<Slab> slabs_;  // in the order of search
  SlotPool<Position> positions_;
  std::multiset<Units> widest_gaps_;
  int empty_slabs_ = 0;
};

}  // namespace dagcast
