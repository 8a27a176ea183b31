#include "workloads/training/pipeline_order.hpp"

#include <algorithm>

namespace dagcast {
namespace {

// The micro-batches go through each chunk in groups of one for each stage (Narayanan et al., 2021). The last group also
// has those that are left over.
std::vector<Turn> list_forwards(std::uint32_t microbatches, std::uint32_t group, std::uint32_t chunks) {
  std::vector<Turn> turns;
  for (std::uint32_t first = 0, end = 0; first < microbatches; first = end) {
    end = microbatches - first < 2 * group ? microbatches : first + group;
    for (std::uint32_t chunk = 0; chunk < chunks; ++chunk) {
      for (std::uint32_t microbatch = first; microbatch < end; ++microbatch)
        turns.push_back({microbatch, chunk, false});
    }
  }
  return turns;
}

// How many forward passes the stage may have begun. GPipe does all those of a wave first. 1F1B does only enough to
// fill the later stages, then alternates. Without ranks, the order of submission leaves that to the scheduler.
std::size_t most_forwards(const TrainingPlan& plan, std::size_t stage, std::size_t microbatches,
                          std::size_t backwards) {
  const std::size_t stages = plan.mesh.stages;
  if (plan.interleave > 1 && !plan.is_gpipe) {
    const std::size_t largest_group = microbatches < stages ? microbatches : stages + microbatches % stages;
    return backwards + 2 * (stages - 1 - stage) + (plan.interleave - 1) * largest_group + 1;
  }
  const std::size_t limit = plan.has_ranks ? plan.in_flight.value_or(plan.is_gpipe ? kAllInFlight : stages) : 1;
  if (plan.is_gpipe) return (backwards / limit + 1) * limit;
  return backwards + (limit > stage ? limit - stage : 1);
}

}  // namespace

std::vector<Turn> order_turns(const TrainingPlan& plan, std::uint32_t stage, std::uint32_t microbatches) {
  std::vector<Turn> forwards = list_forwards(microbatches, plan.mesh.stages, plan.interleave);
  if (!plan.has_backward) return forwards;
  std::vector<Turn> turns;
  for (std::size_t begun = 0, ended = 0; ended < forwards.size();) {
    if (begun < std::min(forwards.size(), most_forwards(plan, stage, microbatches, ended))) {
      turns.push_back(forwards[begun++]);
    } else {
      turns.push_back({forwards[ended].microbatch, plan.interleave - 1 - forwards[ended].chunk, true});
      ++ended;
    }
  }
  return turns;
}

}  // namespace dagcast
