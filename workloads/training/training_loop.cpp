#include "workloads/training/training_loop.hpp"

#include <algorithm>

namespace dagcast {
namespace {

// A million tasks take a few seconds to simulate.
constexpr double kMostTasksInFull = 1e6;
constexpr double kTasksToExtrapolateFrom = 2e5;

// Where memory is short, the runtime's pools of buffers take a few steps to fill. A step of many tasks repeats itself
// enough to fill them alone.
std::uint32_t usual_warmup_steps(double tasks_per_step) {
  constexpr double kTasks = 1e4;
  return static_cast<std::uint32_t>(std::clamp(kTasks / tasks_per_step, 1.0, 3.0));
}

std::uint64_t steps_to_simulate(const TrainingPlan& plan, double tasks_per_step) {
  if (plan.simulated_steps) return std::min(*plan.simulated_steps, plan.step_count());
  // A cold start is no steady step, so it cannot stand for others.
  if (plan.warmup == 0 || static_cast<double>(plan.step_count()) * tasks_per_step <= kMostTasksInFull)
    return plan.step_count();
  const auto steps = static_cast<std::uint64_t>(std::max(1.0, kTasksToExtrapolateFrom / tasks_per_step));
  // Whole epochs have the right share of short last batches.
  return steps < plan.steps_per_epoch() ? steps : steps - steps % plan.steps_per_epoch();
}

}  // namespace

TrainingLoop::TrainingLoop(GraphBuilder& builder, const LayerGraph& network, const TrainingPlan& plan,
                           MicrobatchPass& pass, double tasks_per_step)
    : builder_(builder),
      plan_(plan),
      pass_(pass),
      warmup_steps_(plan.warmup.value_or(usual_warmup_steps(tasks_per_step))),
      run_{.steps = steps_to_simulate(plan, tasks_per_step),
           .precision = plan.precision,
           .run_steps = plan.step_count(),
           .run_samples = plan.samples * plan.epochs} {
  const Shape& sample = network.layers().front().output;
  if (network.takes_tokens() || sample.size() == 2) run_.tokens_per_sample = sample.front();
  check_task_count(static_cast<double>(run_.steps + warmup_steps_) * tasks_per_step);
}

void TrainingLoop::run(const std::function<void(const Step&)>& add_step) {
  for (std::uint32_t step = 0; step < warmup_steps_; ++step) {
    next_ = 0;
    add_step({static_cast<std::uint32_t>(run_.steps + step), std::min(plan_.batch, plan_.samples), step == 0});
  }
  if (warmup_steps_ > 0) builder_.end_warmup();
  const double warmup_flops = pass_.model_flops();

  for (std::uint32_t step = 0; step < run_.steps; ++step) {
    const std::uint64_t done = step % plan_.steps_per_epoch() * plan_.batch;
    if (done == 0) next_ = 0;
    const std::uint64_t batch = std::min(plan_.batch, plan_.samples - done);
    add_step({step, batch, step == 0 && warmup_steps_ == 0});
    run_.samples += batch;
  }
  run_.model_flops = pass_.model_flops() - warmup_flops;
  builder_.annotations().training = run_;
}

Samples TrainingLoop::take(Microbatch microbatch) {
  if (microbatch.step >= run_.steps) microbatch.step = 0;
  if (next_ == samples_.size()) samples_.push_back(pass_.add_samples(microbatch));
  return samples_[next_++];
}

}  // namespace dagcast
