#include "workloads/training/parallel_training.hpp"

#include <algorithm>

#include "workloads/training/model_replica.hpp"
#include "workloads/training/pipeline_stages.hpp"
#include "workloads/training/training_loop.hpp"

namespace dagcast {
namespace {

class ParallelTraining {
 public:
  ParallelTraining(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan)
      : builder_(builder),
        network_(network),
        plan_(plan),
        pass_(builder, network, plan),
        stages_(builder, network, plan, pass_) {}

  void add() {
    replicas_.emplace_back(builder_, network_, plan_);
    fill_buckets();
    const double passes = static_cast<double>(plan_.batch) / static_cast<double>(plan_.microbatch) + plan_.replicas;
    TrainingLoop loop(
        builder_, network_, plan_, pass_,
        passes * pass_.estimate_task_count() +
            static_cast<double>(buckets_.size()) * all_reduce_task_count(plan_.all_reduce, plan_.replicas));
    while (replicas_.size() < plan_.replicas) replicas_.emplace_back(builder_, network_, plan_);
    loop.run([&](const TrainingLoop::Step& step) { add_step(step, loop); });
  }

 private:
  struct Bucket {
    std::uint32_t stage;
    Bytes bytes = 0;
    std::vector<ParameterId> parameters = {};
  };

  // From the last layer back, which is the order in which the gradients are complete.
  void fill_buckets() {
    for (auto id = static_cast<ParameterId>(network_.parameters().size()); id-- > 0;) {
      if (buckets_.empty() || buckets_.back().bytes >= plan_.bucket_bytes ||
          buckets_.back().stage != stages_.stage_of(id))
        buckets_.push_back({stages_.stage_of(id)});
      buckets_.back().bytes += replicas_[0].parameter_bytes(id);
      buckets_.back().parameters.push_back(id);
    }
  }

  std::uint32_t bind(std::uint32_t replica, std::uint32_t stage) {
    const std::uint32_t rank = replica * plan_.stages + stage;
    builder_.bind({Binding::Kind::rank, rank});
    return rank;
  }

  // A short last batch is padded, so that every replica has a sample.
  void add_step(const TrainingLoop::Step& step, TrainingLoop& loop) {
    step_ = step.number;
    std::uint32_t index = 0;
    for (std::uint32_t replica = 0; replica < plan_.replicas; ++replica) {
      replicas_[replica].begin_step(step_);
      const std::uint64_t share =
          std::max<std::uint64_t>(1, (step.batch + plan_.replicas - 1 - replica) / plan_.replicas);
      std::vector<Flow> flows;
      for (std::uint64_t done = 0; done < share; done += plan_.microbatch) {
        const Microbatch microbatch{step_, index++, std::min(plan_.microbatch, share - done),
                                    share <= plan_.microbatch};
        flows.push_back(pass_.begin(microbatch, loop.take(microbatch), replicas_[replica].parameters()));
      }
      add_pipeline(replica, flows);
    }
    for (const Bucket& bucket : buckets_) add_updates(bucket);
  }

  // How many forward passes the stage may have begun. GPipe does all those of a wave first. 1F1B does only enough to
  // fill the later stages, then alternates.
  std::size_t most_forwards(std::uint32_t stage, std::size_t backwards) const {
    const std::size_t limit = plan_.in_flight.value_or(plan_.is_gpipe ? kAllInFlight : plan_.stages);
    if (plan_.is_gpipe) return (backwards / limit + 1) * limit;
    return backwards + (limit > stage ? limit - stage : 1);
  }

  void add_pipeline(std::uint32_t replica, std::vector<Flow>& flows) {
    struct Progress {
      std::size_t forwards = 0;
      std::size_t backwards = 0;
      TaskId last_task = kNoId;
    };
    std::vector<Progress> progress(plan_.stages);
    while (progress[0].backwards < flows.size()) {
      for (std::uint32_t stage = 0; stage < plan_.stages; ++stage) {
        Progress& own = progress[stage];
        const bool is_last = stage + 1 == plan_.stages;
        const bool goes_forward = own.forwards < std::min(flows.size(), most_forwards(stage, own.backwards));
        const std::size_t available = goes_forward ? (stage == 0 ? flows.size() : progress[stage - 1].forwards)
                                                   : (is_last ? own.forwards : progress[stage + 1].backwards);
        std::size_t& next = goes_forward ? own.forwards : own.backwards;
        if (next == available) continue;
        bind(replica, stage);
        Flow& flow = flows[next++];
        const TaskId first = goes_forward ? stages_.forward(flow, stage) : stages_.backward(flow, stage);
        if (goes_forward && is_last) pass_.loss(flow);
        for (TaskId task = first; task < builder_.next_task() && own.last_task != kNoId && plan_.stages > 1; ++task)
          builder_.add_dependency(own.last_task, task);
        if (first < builder_.next_task()) own.last_task = builder_.next_task() - 1;
        if (!goes_forward && stage == 0) pass_.end(flow);
      }
    }
  }

  void add_updates(const Bucket& bucket) {
    std::vector<Contribution> sums;
    for (std::uint32_t replica = 0; replica < plan_.replicas && plan_.replicas > 1; ++replica) {
      const Label label{builder_.stem("bucket"),
                        {step_, static_cast<std::uint32_t>(&bucket - buckets_.data()), replica}};
      sums.push_back(
          {bind(replica, bucket.stage), builder_.add_datum({bucket.bytes, label, kNoId, true, TensorKind::gradients})});
      std::vector<Access> accesses{{sums.back().buffer, AccessMode::write}};
      for (const ParameterId id : bucket.parameters) {
        for (const DataId part : replicas_[replica].parameters()[id].gradient)
          accesses.push_back({part, AccessMode::read});
      }
      builder_.add_task({builder_.operation({.kernel = std::string(kCommunication)}), 0, label}, accesses);
    }
    if (!sums.empty()) add_all_reduce(builder_, plan_.all_reduce, sums, bucket.bytes);
    for (std::uint32_t replica = 0; replica < plan_.replicas; ++replica) {
      bind(replica, bucket.stage);
      for (const ParameterId id : bucket.parameters)
        replicas_[replica].add_update(
            id, sums.empty() ? replicas_[replica].parameters()[id].gradient : Tensor{sums[replica].buffer});
    }
  }

  GraphBuilder& builder_;
  const LayerGraph& network_;
  const TrainingPlan& plan_;
  MicrobatchPass pass_;
  PipelineStages stages_;
  std::vector<ModelReplica> replicas_;
  std::vector<Bucket> buckets_;
  std::uint32_t step_ = 0;
};

}  // namespace

void add_parallel_training(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan) {
  ParallelTraining(builder, network, plan).add();
}

}  // namespace dagcast
