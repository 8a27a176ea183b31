// One all-reduce by itself, as a network benchmark would run it.

#include "core/units.hpp"
#include "workloads/training/all_reduce.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

TaskGraph generate(const Options& options) {
  const auto ranks = static_cast<std::uint32_t>(options.integer("ranks", 2, INT32_MAX));
  const Bytes bytes = options.parse("size", parse_bytes);
  const AllReduce algorithm = options.parse("algorithm", parse_all_reduce);
  check_task_count(all_reduce_task_count(algorithm, ranks) + ranks);
  GraphBuilder builder;
  const OperationId communication = builder.operation({.kernel = std::string(kCommunication)});
  std::vector<Contribution> contributions;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    const Label label{builder.stem("buffer"), {rank, kNoId, kNoId}};
    contributions.push_back({rank, builder.add_datum({bytes, label, kNoId, true})});
    builder.bind({Binding::Kind::rank, rank});
    builder.add_task({communication, 0, label}, {{contributions.back().buffer, AccessMode::write}});
  }
  add_all_reduce(builder, algorithm, contributions, bytes);
  return std::move(builder).build();
}

}  // namespace

WorkloadInfo allreduce_workload() {
  return {"allreduce",
          "one all-reduce, and nothing else",
          {{"ranks", "4", "participants"},
           {"size", "25MiB", "of each one's buffer"},
           {"algorithm", "ring", "ring or tree"}},
          generate};
}

}  // namespace dagcast
