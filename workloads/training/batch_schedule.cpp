#include "workloads/training/batch_schedule.hpp"

#include <algorithm>
#include <cmath>

namespace dagcast {

BatchSchedule::BatchSchedule(GraphBuilder& builder, std::vector<OperatorGraph> stages, const TrainingPlan& plan)
    : builder_(builder), plan_(plan) {
  for (OperatorGraph& graph : stages) stages_.emplace_back(builder, std::move(graph), plan, stages_.size());
}

double BatchSchedule::microbatches_per_rank() const {
  const double samples = plan_.serving
                             ? static_cast<double>(plan_.batch)
                             : static_cast<double>(std::min(plan_.batch, plan_.samples)) / plan_.mesh.replicas;
  return std::ceil(samples / static_cast<double>(plan_.microbatch));
}

double BatchSchedule::count_tasks(bool with_repeats) const {
  const double in_full = with_repeats ? kMicrobatchesInFull : microbatches_per_rank();
  double tasks = 0;
  for (const StageProgram& stage : stages_) {
    for (const auto& [way, pass] : stage.passes) {
      const auto all = static_cast<double>(pass.all.end - pass.all.begin);
      tasks += in_full * all +
               (microbatches_per_rank() - in_full) * (all - static_cast<double>(pass.body.end - pass.body.begin) + 1);
    }
    if (plan_.has_backward)
      tasks +=
          static_cast<double>(stage.network.parameters.size() + (plan_.mesh.replicas > 1 ? stage.buckets.size() : 0));
  }
  return tasks * (plan_.serving ? plan_.mesh.tensor : plan_.mesh.ranks_per_stage()) / like_ranks_;
}

bool BatchSchedule::repeats() const {
  return !plan_.serving && !plan_.is_by_layer && microbatches_per_rank() > kMicrobatchesInFull &&
         count_tasks(false) > plan_.most_tasks_in_full;
}

double BatchSchedule::parameter_count() const {
  double count = 0;
  for (const StageProgram& stage : stages_) count += static_cast<double>(stage.network.parameters.size());
  return count * plan_.mesh.ranks_per_stage() / like_ranks_;
}

void BatchSchedule::add_ranks() {
  builder_.annotations().like_ranks = like_ranks_;
  for (std::uint32_t rank = 0; rank < plan_.mesh.ranks(); rank += like_ranks_)
    ranks_.try_emplace(rank, builder_, stages_[rank / plan_.mesh.ranks_per_stage()], plan_, rank);
}

double BatchSchedule::model_flops() const {
  double flops = 0;
  for (const StageProgram& stage : stages_) flops += stage.emitter.model_flops();
  return flops * like_ranks_;
}

Share BatchSchedule::cut(std::uint32_t step, std::uint32_t first_index, std::uint64_t samples) const {
  Share share{};
  for (std::uint64_t done = 0; done < samples; done += plan_.microbatch)
    share.microbatches.push_back(
        {step, first_index++, std::min(plan_.microbatch, samples - done), samples <= plan_.microbatch});
  return share;
}

void BatchSchedule::add_step(std::uint32_t step, std::uint64_t batch, std::uint32_t batch_in_epoch, bool is_first,
                             bool is_warmup) {
  const Mesh& mesh = plan_.mesh;
  const bool with_repeats = repeats();
  std::uint32_t index = 0;
  for (std::uint32_t replica = 0; replica < (like_ranks_ > 1 ? 1 : mesh.replicas); ++replica) {
    std::uint64_t samples = std::max<std::uint64_t>(1, (batch + mesh.replicas - 1 - replica) / mesh.replicas);
    // A repeat would warm nothing up.
    if (with_repeats && is_warmup) samples = std::min(samples, kMicrobatchesInFull * plan_.microbatch);
    Share share = cut(step, index, samples);
    index += share.microbatches.size();
    share.batch_in_epoch = batch_in_epoch;
    share.repeats = with_repeats;
    for (std::uint32_t stage = 0; stage < mesh.stages; ++stage) {
      for (std::uint32_t place = 0; place < (like_ranks_ > 1 ? 1 : mesh.tensor); ++place) {
        share.first_serial = take_serials(share);
        ranks_.at(mesh.in_stage(stage, replica * mesh.tensor + place)).add_step(step, share, is_first);
      }
    }
  }
}

std::vector<Access> BatchSchedule::add_request(std::uint32_t request, std::uint32_t replica) {
  const Mesh& mesh = plan_.mesh;
  Share share = cut(request, 0, plan_.batch);
  share.priority = -static_cast<std::int32_t>(request);
  std::vector<Access> outputs;
  for (std::uint32_t stage = 0; stage < mesh.stages; ++stage) {
    for (std::uint32_t place = 0; place < mesh.tensor; ++place) {
      share.first_serial = take_serials(share);
      std::vector<Access> own = ranks_.at(mesh.in_stage(stage, replica * mesh.tensor + place)).add_request(share);
      if (place + 1 == mesh.tensor) outputs.insert(outputs.end(), own.begin(), own.end());
    }
  }
  return outputs;
}

}  // namespace dagcast
