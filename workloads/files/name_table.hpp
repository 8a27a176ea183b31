#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dagcast {

/// Numbers names in the order in which they come. It is flat, since a large graph looks up millions of them.
class NameTable {
 public:
  std::uint32_t add(std::string_view name);
  /// Raises InputError if the name is not there.
  std::uint32_t find(std::string_view name, std::string_view what) const;
  std::string_view name(std::uint32_t id) const {
    return std::string_view(texts_).substr(starts_[id], starts_[id + 1] - starts_[id]);
  }
  std::size_t size() const { return starts_.size() - 1; }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t id = UINT32_MAX;
  };

  std::size_t slot_of(std::string_view text, std::uint32_t hash) const;
  void grow();

  std::string texts_;
  std::vector<std::size_t> starts_{0};
  std::vector<Slot> slots_ = std::vector<Slot>(16);  // a power of two, at most half of them taken
};

}  // namespace dagcast
