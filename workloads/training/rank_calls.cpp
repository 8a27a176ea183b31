#include "workloads/training/rank_calls.hpp"

namespace dagcast {

using Kind = Collective::Kind;

std::uint32_t RankCalls::group_of(Exchange exchange) {
  const std::uint32_t peer = plan_.mesh.in_stage(exchange.peer_stage, rank_);
  if (exchange.kind == Kind::send) return builder_.rank_group({rank_, peer});
  if (exchange.kind == Kind::receive) return builder_.rank_group({peer, rank_});
  const auto [group, is_new] = groups_.try_emplace(exchange.axis);
  if (is_new) group->second = builder_.rank_group(plan_.mesh.group(exchange.axis, rank_));
  return group->second;
}

TaskId RankCalls::add(Exchange exchange, Bytes bytes, const Label& label, std::span<const Access> accesses,
                      std::int32_t priority) {
  const bool uses_tree =
      plan_.all_reduces_by_tree && exchange.kind == Kind::all_reduce && exchange.axis != Axis::tensor;
  return builder_.add_collective({exchange.kind, uses_tree, group_of(exchange), bytes, exchange.tag}, label, accesses,
                                 priority);
}

TaskId RankCalls::add_across(const std::vector<std::uint32_t>& stages, Bytes bytes, const Label& label,
                             std::span<const Access> accesses) {
  RankGroup ranks;
  for (const std::uint32_t stage : stages) ranks.push_back(plan_.mesh.in_stage(stage, rank_));
  return builder_.add_collective({Kind::all_reduce, false, builder_.rank_group(ranks), bytes}, label, accesses);
}

}  // namespace dagcast
