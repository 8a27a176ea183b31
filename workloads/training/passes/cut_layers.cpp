#include <algorithm>
#include <numeric>

#include "workloads/training/passes.hpp"

namespace dagcast {
namespace {

using Rule = StageCut::Rule;

/// Layers that stay together.
struct Piece {
  LayerId first;
  bool is_block;
  double work = 0;
};

// What comes before the first block goes with it. What comes after the last is a piece of its own.
std::vector<Piece> find_pieces(const OperatorGraph& graph, bool keeps_blocks) {
  std::vector<Piece> pieces;
  std::uint32_t block = kNoId;
  for (LayerId id = 1; id < graph.layers.size(); ++id) {
    const std::uint32_t own = graph.layers[id].block;
    const bool is_first_block = keeps_blocks && pieces.size() == 1 && !pieces[0].is_block;
    if (pieces.empty() || !keeps_blocks || (own != block && !is_first_block)) pieces.push_back({id, false});
    pieces.back().is_block |= own != kNoId || !keeps_blocks;
    block = own;
  }
  return pieces;
}

void weigh(std::vector<Piece>& pieces, const OperatorGraph& graph, const TrainingPlan& plan) {
  for (const Operator& call : graph.operators) {
    if (!call.name.ends_with(":forward") || call.exchange) continue;
    const Work work = kernel_work(*find_kernel(call.kernel), shape_at(call.shape, plan.microbatch), plan.precision);
    const bool has_weights =
        call.kernel.starts_with("dense_") || call.kernel.starts_with("experts_") || call.kernel.starts_with("conv_");
    const double weight = plan.cut.rule == Rule::weights ? (has_weights ? work.flops : 0) : work.nominal_flops();
    std::prev(std::ranges::upper_bound(pieces, call.layer, {}, &Piece::first))->work += weight;
  }
}

// A piece goes to the run in which its middle falls, or by nanotron's rule its start, but no run stays empty.
std::vector<std::uint32_t> cut_by_work(const std::vector<Piece>& pieces, std::uint32_t runs, double place) {
  const double total = std::accumulate(pieces.begin(), pieces.end(), 0.0,
                                       [](double sum, const Piece& piece) { return sum + piece.work; });
  std::vector<std::uint32_t> cut(pieces.size());
  double done = pieces[0].work;
  for (std::size_t index = 1; index < pieces.size(); ++index) {
    const std::uint32_t begun = cut[index - 1] + 1;
    const bool is_due = (done + place * pieces[index].work) * runs > total * begun * (1 - 1e-12);
    cut[index] = cut[index - 1] + (begun < runs && (is_due || pieces.size() - index == runs - begun) ? 1 : 0);
    done += pieces[index].work;
  }
  return cut;
}

std::vector<std::uint32_t> cut_by_count(const std::vector<Piece>& pieces, std::uint32_t runs,
                                        std::vector<std::uint32_t> counts) {
  const auto blocks = static_cast<std::uint32_t>(std::ranges::count(pieces, true, &Piece::is_block));
  // The last run has the output layer too, so the blocks that are left over go to the first ones.
  for (std::uint32_t run = counts.size(); run < runs; ++run) counts.push_back((blocks + runs - 1 - run) / runs);
  if (const std::uint64_t sum = std::accumulate(counts.begin(), counts.end(), std::uint64_t{0}); sum != blocks)
    reject("stage_blocks: they add up to {}, and the network has {}", sum, blocks);
  if (const auto end = counts.end() - (pieces.back().is_block ? 0 : 1); std::find(counts.begin(), end, 0) != end)
    reject("stage_blocks: only the last stage can do without a block, if it has the output layer");
  std::vector<std::uint32_t> cut;
  std::uint32_t run = 0;
  for (const Piece& piece : pieces) {
    if (counts[run] == 0 && run + 1 < runs) ++run;
    counts[run] -= piece.is_block ? 1 : 0;
    cut.push_back(run);
  }
  return cut;
}

}  // namespace

std::vector<std::uint32_t> cut_layers(const OperatorGraph& graph, const TrainingPlan& plan) {
  const std::uint32_t runs = plan.mesh.stages * plan.interleave;
  if (runs >= graph.layers.size())
    reject("{} stages are more than the network's {} layers", runs, graph.layers.size() - 1);
  std::vector<Piece> pieces = find_pieces(graph, graph.has_blocks());
  if (pieces.size() < runs && plan.cut.rule != Rule::given) pieces = find_pieces(graph, false);
  weigh(pieces, graph, plan);
  const bool counts = plan.cut.rule == Rule::given || (plan.cut.rule == Rule::blocks && graph.has_blocks());
  const std::vector<std::uint32_t> cut = counts ? cut_by_count(pieces, runs, plan.cut.blocks)
                                                : cut_by_work(pieces, runs, plan.cut.rule == Rule::weights ? 0 : 0.5);
  std::vector<std::uint32_t> of_layers(graph.layers.size());
  for (std::size_t index = 0; index < pieces.size(); ++index)
    std::fill(of_layers.begin() + pieces[index].first,
              index + 1 < pieces.size() ? of_layers.begin() + pieces[index + 1].first : of_layers.end(), cut[index]);
  return of_layers;
}

}  // namespace dagcast
