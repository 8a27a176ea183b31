#include "workloads/training/inference.hpp"

#include <cmath>

#include "core/random.hpp"
#include "workloads/training/model_replica.hpp"
#include "workloads/training/pipeline_stages.hpp"

namespace dagcast {

void add_inference(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan) {
  const Serving& serving = *plan.serving;
  const std::uint64_t warmup_requests = std::uint64_t{plan.warmup.value_or(1)} * plan.replicas;
  const auto layers = static_cast<double>(network.layers().size());
  const std::uint64_t microbatches = (plan.batch + plan.microbatch - 1) / plan.microbatch;
  check_task_count(layers * (element_count({serving.requests + warmup_requests, microbatches}) + plan.replicas));
  MicrobatchPass pass(builder, network, plan);
  PipelineStages stages(builder, network, plan, pass);
  std::vector<ModelReplica> replicas;
  while (replicas.size() < plan.replicas) replicas.emplace_back(builder, network, plan);
  const OperationId communication = builder.operation({.kernel = std::string(kCommunication)});

  // Returns the task that answers it.
  const auto add_request = [&](std::uint32_t request) {
    const std::uint32_t replica = request % plan.replicas;
    const std::int32_t priority = -static_cast<std::int32_t>(request);
    std::vector<Access> outputs;
    for (std::uint64_t done = 0; done < plan.batch; done += plan.microbatch) {
      const Microbatch microbatch{request, static_cast<std::uint32_t>(done / plan.microbatch),
                                  std::min(plan.microbatch, plan.batch - done), false};
      Flow flow = pass.begin(microbatch, pass.add_samples(microbatch), replicas[replica].parameters());
      flow.priority = priority;
      for (std::uint32_t stage = 0; stage < plan.stages; ++stage) {
        if (plan.has_ranks) builder.bind({Binding::Kind::rank, replica * plan.stages + stage});
        stages.forward(flow, stage);
      }
      for (const DataId data : flow.outputs.back()) outputs.push_back({data, AccessMode::read});
      pass.end(flow);
    }
    // The answer is complete once all its parts are in the last stage's memory or, without ranks, in host RAM.
    return builder.add_task({communication, priority, {builder.stem("answer"), {request, kNoId, kNoId}}}, outputs);
  };

  for (std::uint32_t request = 0; request < warmup_requests; ++request) add_request(serving.requests + request);
  if (warmup_requests > 0) builder.end_warmup();

  RandomStream random(serving.seed);
  double arrival_s = 0;
  for (std::uint32_t request = 0; request < serving.requests; ++request) {
    builder.submit_no_earlier(builder.next_task(), arrival_s);
    const TaskId answer = add_request(request);
    builder.annotations().requests.push_back({arrival_s, answer});
    arrival_s += serving.interval_s * (serving.is_poisson ? -std::log1p(-random.uniform()) : 1);
  }
}

}  // namespace dagcast
