#include "schedulers/support/deque_model.hpp"

#include <algorithm>
#include <deque>
#include <limits>

#include "core/text.hpp"
#include "core/units.hpp"
#include "schedulers/support/ready_queues.hpp"

namespace dagcast {
namespace {

constexpr double kSecondsPerMicrosecond = 1e-6;
constexpr double kNever = std::numeric_limits<double>::infinity();

class DequeModel final : public Scheduler {
 public:
  DequeModel(Runtime& runtime, const Options& options, DequeModelRules rules)
      : runtime_(runtime),
        machine_(runtime.machine()),
        rules_(rules),
        forecasts_(machine_.workers().size()),
        ready_queues_(runtime, rules.order,
                      rules.prefers_ready_data && options.parse("counts_requests", parse_boolean)),
        idle_power_w_(machine_.idle_power_w()) {
    for (const WorkerId worker : runtime.workers()) {
      const Worker& own = machine_.workers()[worker];
      if (peers_.empty() || peers_.back().group != own.group || peers_.back().node != own.node)
        peers_.push_back({own.group, own.node});
      peers_.back().workers.push_back(worker);
    }
    if (!rules.prefers_ready_data) plain_queues_.resize(machine_.workers().size());
    if (!rules.counts_transfers) return;
    alpha_ = options.non_negative("alpha");
    beta_ = options.non_negative("beta");
    gamma_s_per_j_ = options.non_negative("gamma") * kSecondsPerMicrosecond;
  }

  void push(TaskId task, std::optional<WorkerId> /*releaser*/) override {
    const double now_s = runtime_.now_s();
    if (rules_.counts_transfers) estimate_waits(task);
    const Choice choice = choose(task, now_s);
    if (runtime_.prices_steps()) count_weighing(task);
    Forecast& forecast = forecasts_[choice.worker];
    forecast.start_s = std::max(forecast.start_s, now_s);
    const double exposed_s = std::max(0.0, now_s + choice.transfer_s - (forecast.start_s + forecast.queued_s));
    forecast.queued_s += exposed_s + choice.duration_s;
    bookings_[task] = {choice.duration_s, exposed_s, choice.implementation};

    const std::int64_t urgency = rules_.order == QueueOrder::priority ? runtime_.priority(task) : 0;
    runtime_.plan(task, choice.worker, -urgency * (std::int64_t{1} << 31) + pushes_++);
    runtime_.prefetch(task, choice.worker);
    if (rules_.prefers_ready_data) {
      ready_queues_.add(task, choice.worker);
    } else {
      plain_queues_[choice.worker].push_back(task);
      runtime_.count_steps(1, choice.worker);
    }
    runtime_.wake(choice.worker);
  }

  std::optional<Assignment> pop(WorkerId worker) override {
    const std::optional<TaskId> task = take(worker);
    if (!task) return std::nullopt;
    const Booking& booking = bookings_[*task];
    move_to_pipeline(worker, booking.exposed_s, booking.exposed_s);
    return Assignment{*task, booking.implementation};
  }

  // The pipeline is charged the whole kernel until it ends, so a pop in mid-kernel is pessimistic, as in StarPU.
  void started(TaskId task, WorkerId worker) override {
    const Booking& booking = bookings_[task];
    move_to_pipeline(worker, booking.duration_s, booking.duration_s - booking.exposed_s);
  }

  void finished(TaskId task, WorkerId worker) override {
    Forecast& forecast = forecasts_[worker];
    forecast.pipeline_s -= bookings_[task].duration_s;
    forecast.start_s = std::max(forecast.start_s, runtime_.now_s() + forecast.pipeline_s);
  }

  bool watches_copies() const override { return rules_.prefers_ready_data; }
  void copy_changed(DataId data, NodeId node) override { ready_queues_.copy_changed(data, node); }

 private:
  struct Forecast {
    double start_s = 0;  // when the queue is expected to begin
    double queued_s = 0;
    double pipeline_s = 0;

    double free_s(double now_s) const { return std::max(start_s, now_s) + queued_s; }
  };
  /// Neighbours that share a group and a memory, on any socket. The first of them to be free is the only one worth
  /// weighing.
  struct Peers {
    GroupId group;
    NodeId node;
    std::vector<WorkerId> workers = {};
  };
  struct Booking {
    double duration_s;
    double exposed_s;  // the part of the transfers that earlier work does not hide
    Implementation implementation;
  };
  struct Choice {
    WorkerId worker;
    Implementation implementation;
    double duration_s;
    double transfer_s;
  };

  void move_to_pipeline(WorkerId worker, double dequeued_s, double added_s) {
    Forecast& forecast = forecasts_[worker];
    forecast.queued_s -= dequeued_s;
    forecast.pipeline_s += added_s;
    forecast.start_s = runtime_.now_s() + forecast.pipeline_s;
  }

  std::optional<TaskId> take(WorkerId worker) {
    if (rules_.prefers_ready_data) return ready_queues_.take(worker);
    if (plain_queues_[worker].empty()) return std::nullopt;
    const TaskId task = plain_queues_[worker].front();
    plain_queues_[worker].pop_front();
    runtime_.count_steps(1, worker);
    return task;
  }

  // StarPU weighs every worker by itself, with each of the task's data, and holds no lock meanwhile.
  void count_weighing(TaskId task) {
    const double steps_each = 1 + (rules_.counts_transfers ? static_cast<double>(runtime_.accesses(task).size()) : 0);
    double steps = 0;
    for (const WorkerId worker : runtime_.workers()) steps += runtime_.can_run(task, worker) ? steps_each : 1;
    runtime_.count_steps(steps, std::nullopt);
  }

  void estimate_waits(TaskId task) {
    std::ranges::fill(waits_s_, 0);
    for (const Access access : runtime_.accesses(task)) {
      if (access.needs_value()) runtime_.add_transfer_times(access.data, waits_s_);
    }
  }

  // The first of those that can begin soonest, but no sooner than their data come.
  std::pair<WorkerId, double> soonest_of(const Peers& peers, double now_s, double supplied_s) const {
    std::pair soonest(kNoId, kNever);
    for (const WorkerId worker : peers.workers) {
      const double begin_s = std::max(forecasts_[worker].free_s(now_s), supplied_s);
      soonest = {begin_s < soonest.second ? worker : soonest.first, std::min(begin_s, soonest.second)};
    }
    return soonest;
  }

  Choice choose(TaskId task, double now_s) const {
    const GroupSet eligible = runtime_.eligible_groups(task);
    const double latest_free_s = gamma_s_per_j_ > 0 ? latest_free_s_of(eligible, now_s) : 0;
    Choice best{kNoId};
    double best_score = kNever;
    GroupId priced_group = kNoId;
    Implementation implementations = 0;
    double usual_s = 0;
    for (const Peers& peers : peers_) {
      if (!contains(eligible, peers.group)) continue;
      const WorkerId first = peers.workers.front();
      if (std::exchange(priced_group, peers.group) != peers.group) {
        implementations = runtime_.implementation_count(task, first);
        usual_s = runtime_.duration_s(task, first, 0);
      }
      const double wait_s = waits_s_[peers.node];
      const auto [worker, begin_s] = soonest_of(peers, now_s, now_s + wait_s);
      for (Implementation way = 0; way < implementations; ++way) {
        const Choice choice{worker, way, way == 0 ? usual_s : runtime_.duration_s(task, worker, way), wait_s};
        const double end_s = begin_s + choice.duration_s;
        double score = alpha_ * end_s + beta_ * wait_s;
        if (gamma_s_per_j_ > 0) score += gamma_s_per_j_ * energy_j(task, choice, end_s - latest_free_s);
        if (best.worker == kNoId || score < best_score) std::tie(best, best_score) = std::pair(choice, score);
      }
    }
    return best;
  }

  double latest_free_s_of(GroupSet groups, double now_s) const {
    double latest_s = 0;
    for (const WorkerId worker : runtime_.workers()) {
      if (contains(groups, machine_.workers()[worker].group))
        latest_s = std::max(latest_s, forecasts_[worker].free_s(now_s));
    }
    return latest_s;
  }

  double energy_j(TaskId task, const Choice& choice, double added_s) const {
    const std::optional<double> own_j = runtime_.energy_j(task, choice.worker, choice.implementation);
    if (!own_j) reject("gamma needs power figures, which group {} lacks", quote(machine_.group_of(choice.worker).name));
    return *own_j + idle_power_w_ * std::max(0.0, added_s);
  }

  Runtime& runtime_;
  const Machine& machine_;
  DequeModelRules rules_;
  std::vector<Forecast> forecasts_;
  ReadyQueues ready_queues_;
  std::vector<std::deque<TaskId>> plain_queues_;
  IdTable<Booking> bookings_{runtime_.graph().task_count()};
  std::vector<Peers> peers_;
  std::vector<double> waits_s_ = std::vector<double>(machine_.nodes().size());  // for the latest task's data, by node
  std::int64_t pushes_ = 0;
  double idle_power_w_;
  double alpha_ = 1;
  double beta_ = 0;
  double gamma_s_per_j_ = 0;
};

}  // namespace

std::unique_ptr<Scheduler> make_deque_model(Runtime& runtime, const Options& options, DequeModelRules rules) {
  return std::make_unique<DequeModel>(runtime, options, rules);
}

std::vector<OptionInfo> deque_model_options() {
  return {{"alpha", "1", "weight of the expected end"},
          {"beta", "1", "weight of the transfer time"},
          {"gamma", "0", "weight of energy, in microseconds per joule"}};
}

std::vector<OptionInfo> ready_data_options() {
  std::vector<OptionInfo> options = deque_model_options();
  options.push_back(
      {"counts_requests", "false", "whether a queued request counts as a transfer under way, as in 2021"});
  return options;
}

}  // namespace dagcast
