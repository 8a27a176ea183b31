// One collective by itself, as a network benchmark would run it.

#include <numeric>

#include "core/graph/graph_builder.hpp"
#include "core/units.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

using Kind = Collective::Kind;

TaskGraph generate(const Options& options) {
  const auto ranks = static_cast<std::uint32_t>(options.integer("ranks", 2, kMostRanks));
  Collective call{options.parse("kind", parse_collective), options.parse("algorithm", parse_is_tree), 0,
                  options.parse("size", parse_bytes)};
  if (call.kind > Kind::send) options.fail("kind", "give a collective between ranks, or send");
  if (call.uses_tree && call.kind != Kind::all_reduce) options.fail("algorithm", "only an all_reduce has a tree");
  RankGroup group(ranks);
  std::iota(group.begin(), group.end(), 0);
  if (call.kind == Kind::send) group = {0, ranks - 1};
  GraphBuilder builder;
  call.group = builder.rank_group(group);
  const std::uint32_t stem = builder.stem(collective_name(call.kind));
  for (const std::uint32_t rank : group) {
    const DataId buffer =
        builder.add_datum({call.size_bytes, {builder.stem("buffer"), {rank, kNoId, kNoId}}, kNoId, true});
    builder.bind({Binding::Kind::rank, rank});
    builder.add_collective(call, {stem, {rank, kNoId, kNoId}}, std::array{Access{buffer, AccessMode::write}});
    if (call.kind == Kind::send) call.kind = Kind::receive;
  }
  return std::move(builder).build();
}

}  // namespace

WorkloadInfo allreduce_workload() {
  return {"allreduce",
          "one all-reduce or other collective, and nothing else",
          {{"ranks", "4", "participants; a send goes from the first to the last"},
           {"size", "25MiB", "of the whole buffer"},
           {"algorithm", "ring", "ring or tree"},
           {"kind", "all_reduce", "or all_gather, reduce_scatter, all_to_all, broadcast or send"}},
          generate};
}

}  // namespace dagcast
