#pragma once

#include <span>
#include <vector>

#include "sim/model/memory/memories.hpp"

namespace dagcast {

/// The rules that keep copies right: which copy a reader may take, and when a writer may start.
class Coherence {
 public:
  Coherence(const LiveGraph& graph, CopyTable& copies, Memories& memories, Agenda& agenda);

  bool needs_transfer(Access access) const {
    return access.needs_value() && copies_.datum(access.data).valid_copies > 0;
  }
  bool is_satisfied(Access access, MemoryId memory) const {
    const Copy& copy = copies_.copy(access.data, memory);
    return needs_transfer(access) ? copy.valid : copy.allocated;
  }
  /// From a valid copy; kNoId if none has a link to the target.
  RouteId quickest_route(DataId data, MemoryId target) const;
  /// See RuntimeView::transfer_s.
  double estimate_transfer_s(DataId data, MemoryId memory) const;
  void add_transfer_times(DataId data, std::span<double> totals_s) const;

  /// Invalidates the other copies of the data that are written. False if one of those is in transfer; the client is
  /// then resumed when it is worth trying again.
  bool try_begin_use(std::span<const Access> accesses, Client client, MemoryId memory);
  /// Also unpins the data.
  void end_use(std::span<const Access> accesses, MemoryId memory);

  /// Pins both ends. The caller unpins them after `end_transfer`.
  void begin_transfer(DataId data, const Route& route);
  void end_transfer(DataId data, const Route& route);
  void resume_writers();

 private:
  const Machine& machine_;
  CopyTable& copies_;
  Memories& memories_;
  Agenda& agenda_;
  std::vector<TransferEstimate> hops_;  // by target, then by source; apart from the routes, so a search reads few bytes
  std::vector<Client> waiting_writers_;
};

}  // namespace dagcast
