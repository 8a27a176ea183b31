#include "workloads/training/all_reduce.hpp"

#include "core/text.hpp"

namespace dagcast {
namespace {

using enum AccessMode;

// Each rank sends from two chunks in turn, so it can be at most one step ahead of the next rank.
void add_ring(GraphBuilder& builder, OperationId operation, std::span<const Contribution> ring, Bytes bytes) {
  const auto size = static_cast<std::uint32_t>(ring.size());
  const std::uint32_t stem = builder.stem("ring");
  std::vector<std::array<DataId, 2>> chunks(size);
  for (std::uint32_t place = 0; place < size; ++place) {
    for (DataId& chunk : chunks[place])
      chunk = builder.add_datum({(bytes + size - 1) / size,
                                 {builder.stem("chunk"), {ring[place].rank, kNoId, kNoId}},
                                 kNoId,
                                 true,
                                 TensorKind::gradients});
  }
  const std::uint32_t last_step = 2 * (size - 1);
  std::vector<Access> accesses;
  for (std::uint32_t step = 0; step <= last_step; ++step) {
    for (std::uint32_t place = 0; place < size; ++place) {
      accesses = {{ring[place].buffer, update}};
      if (step > 0) accesses.push_back({chunks[(place + size - 1) % size].at((step - 1) % 2), read});
      if (step < last_step) accesses.push_back({chunks[place].at(step % 2), write});
      builder.bind({Binding::Kind::rank, ring[place].rank});
      builder.add_task({operation, 0, {stem, {step, ring[place].rank, kNoId}}}, accesses);
    }
  }
}

void add_tree(GraphBuilder& builder, OperationId operation, std::span<const Contribution> tree) {
  const auto pass = [&](const char* name, const Contribution& from, const Contribution& to, AccessMode mode) {
    builder.bind({Binding::Kind::rank, to.rank});
    builder.add_task({operation, 0, {builder.stem(name), {from.rank, to.rank, kNoId}}},
                     {{from.buffer, read}, {to.buffer, mode}});
  };
  for (std::size_t child = tree.size(); child-- > 1;) pass("reduce", tree[child], tree[(child - 1) / 2], update);
  for (std::size_t child = 1; child < tree.size(); ++child)
    pass("broadcast", tree[(child - 1) / 2], tree[child], write);
}

}  // namespace

AllReduce parse_all_reduce(std::string_view text) {
  if (text != "ring" && text != "tree") throw InputError(unknown_name("algorithm", text, {"ring", "tree"}));
  return text == "ring" ? AllReduce::ring : AllReduce::tree;
}

void add_all_reduce(GraphBuilder& builder, AllReduce algorithm, std::span<const Contribution> contributions,
                    Bytes bytes) {
  const OperationId operation = builder.operation({.kernel = std::string(kCommunication)});
  if (algorithm == AllReduce::ring) {
    add_ring(builder, operation, contributions, bytes);
  } else {
    add_tree(builder, operation, contributions);
  }
}

double all_reduce_task_count(AllReduce algorithm, double ranks) {
  return algorithm == AllReduce::ring ? ranks * (2 * ranks - 1) : 2 * (ranks - 1);
}

}  // namespace dagcast
