#pragma once

#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace dagcast {

// Ids are dense and count from 0.
using TaskId = std::uint32_t;
using DataId = std::uint32_t;
using OperationId = std::uint32_t;
using Implementation = std::uint32_t;  // of a kernel on a worker; 0 is the quickest
using WorkerId = std::uint32_t;
using GroupId = std::uint32_t;   // a group of like workers
using MemoryId = std::uint32_t;  // host RAM, one device's own memory, or the disk
using ClusterNodeId = std::uint32_t;
using Bytes = std::uint64_t;

inline constexpr std::uint32_t kNoId = std::numeric_limits<std::uint32_t>::max();
inline constexpr MemoryId kHostRam = 0;
inline constexpr Bytes kUnlimitedBytes = std::numeric_limits<Bytes>::max();

// The policy interface calls a memory a node, as StarPU does, and a node of a cluster a host.
using NodeId = MemoryId;
using HostId = ClusterNodeId;
inline constexpr NodeId kHostNode = kHostRam;

/// A table by id that grows on demand, since tasks and data may appear during a run.
template <class Value>
class IdTable {
 public:
  IdTable() : initial_() {}
  explicit IdTable(std::size_t size, Value initial = {}) : values_(size, initial), initial_(initial) {}

  bool empty() const { return values_.empty(); }

  /// The reference lasts until a larger id is first used.
  Value& operator[](std::size_t id) {
    if (id >= values_.size()) [[unlikely]] {
      values_.resize(id + 1, initial_);
    }
    return values_[id];
  }
  const Value& operator[](std::size_t id) const { return id < values_.size() ? values_[id] : initial_; }

 private:
  std::vector<Value> values_;
  Value initial_;
};

/// Records whose slots are reused, so that a steady state allocates nothing.
template <class Record>
class SlotPool {
 public:
  /// Invalidates references to other records.
  std::uint32_t add(const Record& record) {
    if (free_.empty()) {
      records_.push_back(record);
      return static_cast<std::uint32_t>(records_.size() - 1);
    }
    const std::uint32_t slot = free_.back();
    free_.pop_back();
    records_[slot] = record;
    return slot;
  }
  void remove(std::uint32_t slot) { free_.push_back(slot); }
  Record& operator[](std::uint32_t slot) { return records_[slot]; }
  const Record& operator[](std::uint32_t slot) const { return records_[slot]; }

 private:
  std::vector<Record> records_;
  std::vector<std::uint32_t> free_;
};

}  // namespace dagcast
