#pragma once

#include "core/graph/collective.hpp"
#include "core/options.hpp"

namespace dagcast {

/// Whom a rank communicates with.
enum class Axis : std::uint8_t {
  self,
  tensor,
  replicas,
  experts,          // the replicas that share out one copy of the experts
  expert_replicas,  // those that have the same experts
};

/// How the ranks are laid out. As in Megatron-LM and DeepSpeed, the ranks of one tensor group are neighbours, then come
/// the replicas, and the stages are furthest apart.
struct Mesh {
  std::uint32_t tensor = 1;
  std::uint32_t replicas = 1;
  std::uint32_t stages = 1;
  std::uint32_t expert_parallel = 1;  // divides the replicas

  std::uint32_t ranks_per_stage() const { return tensor * replicas; }
  std::uint32_t ranks() const { return ranks_per_stage() * stages; }
  std::uint32_t size_of(Axis axis) const;
  RankGroup group(Axis axis, std::uint32_t rank) const;
  /// The rank at the same place in another stage.
  std::uint32_t in_stage(std::uint32_t stage, std::uint32_t rank) const {
    return stage * ranks_per_stage() + rank % ranks_per_stage();
  }
  /// Whether every group lies within, or is made of, whole runs of each of these lengths.
  bool nests_with(const std::vector<std::uint32_t>& periods) const;
};

/// From the options `tensor`, `replicas`, `stages` and `expert_parallel`. Raises InputError, with the nearest plans,
/// if they do not divide the machine or each other.
Mesh read_mesh(const Options& options);

/// Raises InputError, with the nearest plans, unless each rank of a tensor group gets whole heads.
void require_whole_heads(std::uint64_t heads, std::uint64_t kv_heads, const Mesh& mesh);
/// The plans next below and above the mesh's that divide so many experts.
std::string nearest_expert_plans(const Mesh& mesh, std::uint64_t experts);

}  // namespace dagcast
