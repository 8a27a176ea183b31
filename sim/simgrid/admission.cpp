#include "sim/simgrid/admission.hpp"

#include <algorithm>

namespace dagcast {

Admission::Admission(const LiveGraph& graph) : graph_(graph) {
  const Machine& machine = graph.scenario().machine;
  const bool communicates = std::ranges::any_of(graph.scenario().graph.operations(), &Operation::is_communication);
  for (NodeId node = 0; node < machine.nodes().size(); ++node)
    nodes_.push_back(
        {machine.evicts(node) && (node == kHostNode || communicates), machine.nodes()[node].capacity_bytes});
}

bool Admission::try_claim(Node& node, std::span<const Access> accesses) const {
  Bytes new_bytes = 0;
  for (const Access access : accesses)
    new_bytes += node.claims.contains(access.data) ? 0 : graph_.size_bytes(access.data);
  if (new_bytes > node.free_bytes) return false;
  node.free_bytes -= new_bytes;
  for (const Access access : accesses) ++node.claims[access.data];
  return true;
}

bool Admission::admit(NodeId node, const Claim& claim) {
  if (nodes_[node].waiting.empty() && try_claim(nodes_[node], claim.accesses)) return true;
  nodes_[node].waiting.push_back(claim);
  return false;
}

void Admission::release(NodeId node, std::span<const Access> accesses) {
  for (const Access access : accesses) {
    const auto claim = nodes_[node].claims.find(access.data);
    if (--claim->second > 0) continue;
    nodes_[node].claims.erase(claim);
    nodes_[node].free_bytes += graph_.size_bytes(access.data);
  }
}

std::optional<Admission::Claim> Admission::next(NodeId node) {
  std::deque<Claim>& waiting = nodes_[node].waiting;
  if (waiting.empty() || !try_claim(nodes_[node], waiting.front().accesses)) return std::nullopt;
  const Claim claim = waiting.front();
  waiting.pop_front();
  return claim;
}

}  // namespace dagcast
