#include "workloads/training/mesh.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/text.hpp"

namespace dagcast {
namespace {

/// The numbers that suit, next below and next above `given`, each as `spell` has it.
std::string nearest(std::uint32_t given, const std::function<bool(std::uint32_t)>& suits,
                    const std::function<std::string(std::uint32_t)>& spell) {
  std::vector<std::string> plans;
  for (const int step : {-1, 1}) {
    std::uint32_t other = given + step;
    while (other > 0 && other <= kMostRanks && !suits(other)) other += step;
    if (other > 0 && other <= kMostRanks) plans.push_back(spell(other));
  }
  return join(plans, " and ");
}

std::string spell_plan(std::uint32_t tensor, std::uint32_t stages, std::uint32_t ranks) {
  return fmt::format("tensor={},stages={},replicas={}", tensor, stages, ranks / tensor / stages);
}

// It keeps `tensor` where it can, since that has to divide the heads too.
std::string nearest_meshes(const Mesh& mesh, std::uint32_t ranks) {
  const std::uint32_t replica = mesh.tensor * mesh.stages;
  if (ranks % replica == 0) return spell_plan(mesh.tensor, mesh.stages, ranks);
  if (ranks % mesh.tensor == 0)
    return nearest(
        mesh.stages, [&](std::uint32_t stages) { return ranks / mesh.tensor % stages == 0; },
        [&](std::uint32_t stages) { return spell_plan(mesh.tensor, stages, ranks); });
  const std::uint32_t stages = std::gcd(mesh.stages, ranks);
  return nearest(
      mesh.tensor, [&](std::uint32_t tensor) { return ranks / stages % tensor == 0; },
      [&](std::uint32_t tensor) { return spell_plan(tensor, stages, ranks); });
}

}  // namespace

std::uint32_t Mesh::size_of(Axis axis) const {
  return std::array{1U, tensor, replicas, expert_parallel, replicas / expert_parallel}.at(
      static_cast<std::size_t>(axis));
}

RankGroup Mesh::group(Axis axis, std::uint32_t rank) const {
  const std::uint32_t stride =
      std::array{1U, 1U, tensor, tensor, tensor * expert_parallel}.at(static_cast<std::size_t>(axis));
  RankGroup ranks(size_of(axis));
  const std::uint32_t first = rank - rank / stride % size_of(axis) * stride;
  for (std::uint32_t place = 0; place < ranks.size(); ++place) ranks[place] = first + place * stride;
  return ranks;
}

bool Mesh::nests_with(const std::vector<std::uint32_t>& periods) const {
  return !periods.empty() && std::ranges::all_of(periods, [&](std::uint32_t period) {
    return std::ranges::all_of(std::array{tensor, tensor * expert_parallel, ranks_per_stage()},
                               [&](std::uint32_t length) { return period % length == 0 || length % period == 0; });
  });
}

Mesh read_mesh(const Options& options) {
  Mesh mesh;
  const auto read = [&](const char* name, std::uint32_t& size) {
    if (options.given(name)) size = options.integer(name, 1, kMostRanks / mesh.ranks());
  };
  const std::uint32_t seats = options.context().ranks;
  const bool is_sharded = lower_case(options.text("sharding")) != "none";
  if (options.given("expert_parallel")) mesh.expert_parallel = options.integer("expert_parallel", 1, kMostRanks);
  const bool fills_machine = options.given("replicas") ? lower_case(options.text("replicas")) == "all"
                                                       : is_sharded || mesh.expert_parallel > 1;
  if (!fills_machine) read("replicas", mesh.replicas);
  read("tensor", mesh.tensor);
  read("stages", mesh.stages);
  if (fills_machine && seats == 0) options.fail("replicas", "there is no platform to fill here, so give their number");
  if (fills_machine && seats % mesh.ranks() != 0)
    options.fail("replicas",
                 fmt::format("a replica's {} ranks do not divide the platform's {}; the nearest plans that do: {}",
                             mesh.ranks(), seats, nearest_meshes(mesh, seats)));
  if (fills_machine) mesh.replicas = seats / mesh.ranks();
  // Plain replicas and stages may share a device. A shard on the same device as another would save nothing.
  if (seats > 0 && mesh.ranks() > seats && (mesh.tensor > 1 || is_sharded || mesh.expert_parallel > 1))
    options.fail(mesh.tensor > 1 ? "tensor" : "replicas",
                 fmt::format("the plan has {} ranks and the platform {}; set cluster.nodes or devices.gpu.count, or "
                             "take the nearest plans that fit: {}",
                             mesh.ranks(), seats, nearest_meshes(mesh, seats)));
  if (mesh.replicas % mesh.expert_parallel != 0)
    options.fail("expert_parallel",
                 fmt::format("{} does not divide replicas={}; the nearest that do: {}", mesh.expert_parallel,
                             mesh.replicas, nearest_expert_plans(mesh, mesh.replicas)));
  return mesh;
}

void require_whole_heads(std::uint64_t heads, std::uint64_t kv_heads, const Mesh& mesh) {
  const auto divides = [&](std::uint32_t tensor) { return heads % tensor == 0 && kv_heads % tensor == 0; };
  if (divides(mesh.tensor)) return;
  const std::uint32_t width = mesh.ranks_per_stage();
  const auto spell = [&](std::uint32_t tensor) {
    return width % tensor == 0 ? spell_plan(tensor, mesh.stages, mesh.ranks()) : fmt::format("tensor={}", tensor);
  };
  reject("tensor={} does not divide the {} heads{}; the nearest plans that do: {}", mesh.tensor, heads,
         kv_heads == heads ? "" : fmt::format(", {} of them for keys and values", kv_heads),
         nearest(mesh.tensor, divides, spell));
}

std::string nearest_expert_plans(const Mesh& mesh, std::uint64_t experts) {
  return nearest(
      mesh.expert_parallel, [&](std::uint32_t ranks) { return experts % ranks == 0 && mesh.replicas % ranks == 0; },
      [](std::uint32_t ranks) { return fmt::format("expert_parallel={}", ranks); });
}

}  // namespace dagcast
