#pragma once

#include "core/graph/graph_builder.hpp"

namespace dagcast {

enum class AllReduce : std::uint8_t { ring, tree };

AllReduce parse_all_reduce(std::string_view text);

/// One rank's buffer.
struct Contribution {
  std::uint32_t rank;
  DataId buffer;
};

/// Adds the communication tasks that leave the sum of the buffers, each of `bytes`, in all of them.
///
/// A ring passes chunks of one nth round 2 (n - 1) times. A tree sends whole buffers up a binary tree, and down again.
void add_all_reduce(GraphBuilder& builder, AllReduce algorithm, std::span<const Contribution> contributions,
                    Bytes bytes);

double all_reduce_task_count(AllReduce algorithm, double ranks);

}  // namespace dagcast
