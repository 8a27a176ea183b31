#pragma once

#include <vector>

#include "sim/simgrid/allocator.hpp"
#include "sim/simgrid/copy_table.hpp"

namespace dagcast {

/// From the most to the least urgent.
enum class Urgency : std::uint8_t { fetch, prefetch, background };

/// Gives out and takes back buffers within each memory's capacity, evicting as the policy chooses.
class Memories {
 public:
  using Location = CopyTable::Change;

  Memories(const LiveGraph& graph, CopyTable& copies, Allocator& allocator, const Clock& clock, Ledger& ledger);

  /// Also puts the data that are not temporary in host RAM, and on its disk once that is full.
  void attach(EvictionPolicy& eviction, const std::string& name);

  /// False if there is no room yet. Victims that must be written back first are then in `write_backs()`.
  bool allocate(DataId data, NodeId node, Urgency urgency, WorkerId payer);
  void finish_write_back(DataId data, NodeId node);

  /// Counts the tasks and transfers that run on the node, whose end may make room.
  void count_activity(NodeId node, int change) { nodes_[node].activities += change; }
  void begin_kernel(NodeId node);
  void end_kernel(NodeId node);
  void unpin(DataId data, NodeId node);
  /// Frees a temporary's copies: now, or when their transfers end.
  void discard(DataId data);
  /// Frees the copy and returns true, unless it is in use, is wanted or is the only one.
  bool drop_spare_copy(DataId data, NodeId node);

  bool is_writing_back(NodeId node) const { return nodes_[node].write_backs > 0; }
  /// Whether the memory's worker can do nothing until its write-backs or frees end.
  bool is_blocked(NodeId node) const {
    return (settings_.write_back_blocks_worker && node != kHostNode && nodes_[node].write_backs > 0) ||
           allocator_.pending_frees(node) > 0;
  }

  /// The eviction policy's name if it gave no victim for the node's latest fetch, though it could have.
  std::optional<std::string> refusing_policy(NodeId node) const {
    return nodes_[node].was_refused ? std::optional(eviction_name_) : std::nullopt;
  }

  // Left for the caller to drain.
  std::vector<Location>& write_backs() { return write_backs_; }
  std::vector<Location>& revocations() { return revocations_; }

 private:
  struct Node {
    Bytes leaving_bytes = 0;  // of the victims that are being written back
    int write_backs = 0;
    int activities = 0;
    int kernels = 0;  // launched and not over
    double kernel_ended_at_s = -1;
    bool was_refused = false;
  };

  Bytes capacity_bytes(NodeId node) const { return machine_.nodes()[node].capacity_bytes; }

  void preload_updated_data();
  bool has_room(NodeId node, Bytes bytes) const;
  bool make_room(NodeId node, Bytes bytes, Urgency urgency);
  void choose_victims(Shortage shortage);
  void record(Trace::BufferEvent::Kind kind, DataId data, NodeId node);
  void evict(DataId data, NodeId node, bool keeps_buffer);
  void release(DataId data, NodeId node, Trace::BufferEvent::Kind kind, bool keeps_buffer);

  const LiveGraph& graph_;
  const Machine& machine_;
  const RuntimeSettings& settings_;
  CopyTable& copies_;
  Allocator& allocator_;
  const Clock& clock_;
  Ledger& ledger_;
  EvictionPolicy* eviction_ = nullptr;
  std::string eviction_name_;
  std::vector<Node> nodes_;
  std::vector<Location> write_backs_;
  std::vector<Location> revocations_;
};

}  // namespace dagcast
