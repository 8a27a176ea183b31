#include "workloads/files/name_table.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/ids.hpp"
#include "core/text.hpp"

namespace dagcast {
namespace {

std::uint32_t hash_of(std::string_view text) { return static_cast<std::uint32_t>(std::hash<std::string_view>()(text)); }

}  // namespace

// The name's own, or the free one that it would get.
std::size_t NameTable::slot_of(std::string_view text, std::uint32_t hash) const {
  for (std::size_t index = hash;; ++index) {
    const Slot slot = slots_[index &= slots_.size() - 1];
    if (slot.id == kNoId || (slot.hash == hash && name(slot.id) == text)) return index;
  }
}

void NameTable::grow() {
  for (const Slot slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
    if (slot.id != kNoId) slots_[slot_of(name(slot.id), slot.hash)] = slot;
  }
}

std::uint32_t NameTable::add(std::string_view name) {
  if (2 * size() >= slots_.size()) grow();
  const std::uint32_t hash = hash_of(name);
  Slot& slot = slots_[slot_of(name, hash)];
  if (slot.id != kNoId) return slot.id;
  slot = {hash, static_cast<std::uint32_t>(size())};
  starts_.push_back(texts_.append(name).size());
  return slot.id;
}

std::uint32_t NameTable::find(std::string_view name, std::string_view what) const {
  if (const Slot slot = slots_[slot_of(name, hash_of(name))]; slot.id != kNoId) return slot.id;
  std::vector<std::string> known;
  for (std::uint32_t id = 0; id < size(); ++id) known.emplace_back(this->name(id));
  std::ranges::sort(known);
  throw InputError(unknown_name(what, name, known));
}

}  // namespace dagcast
