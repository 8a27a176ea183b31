#include "support/trace_checker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace dagcast::test {
namespace {

using Execution = Trace::Execution;

// SimGrid works to a nanosecond, and a trace file rounds each date to one.
constexpr double kToleranceS = 2e-9;

template <class... Args>
void require(bool holds, fmt::format_string<Args...> format, Args&&... args) {
  if (!holds) throw std::runtime_error(fmt::format(format, std::forward<Args>(args)...));
}

template <class Check>
std::string first_violation(Check check) {
  try {
    check();
  } catch (const std::runtime_error& violation) {
    return violation.what();
  }
  return "";
}

// GPUs are numbered first.
std::size_t kind_of(const RandomCase& facts, WorkerId worker) { return worker < facts.hosts * facts.gpus ? 1 : 0; }
NodeId node_of(const RandomCase& facts, WorkerId worker) {
  if (kind_of(facts, worker) == 1) return worker + 1 + worker / facts.gpus;
  return (worker - facts.hosts * facts.gpus) / facts.cpus * (facts.gpus + 1);
}
bool is_disk(const RandomCase& facts, NodeId node) { return node == facts.hosts * (facts.gpus + 1); }
bool is_host(const RandomCase& facts, NodeId node) { return node % (facts.gpus + 1) == 0 && !is_disk(facts, node); }
bool is_dynamic(const RandomCase& facts) {
  return facts.variant == RandomCase::Variant::pruning || facts.variant == RandomCase::Variant::unfolding;
}
bool precedes(const Execution& first, const Execution& second) { return first.end_s <= second.start_s + kToleranceS; }

void check_pair(const RandomCase& facts, const Execution& first, const Execution& second) {
  const auto& after = facts.tasks[second.task].after;
  bool is_ordered = std::ranges::find(after, first.task) != after.end();
  bool is_exclusive = false;
  for (const Access one : facts.tasks[first.task].accesses) {
    for (const Access other : facts.tasks[second.task].accesses) {
      // Replicas let a cluster reorder all but the flow of values, which the replay checks.
      if (one.data != other.data || facts.hosts > 1) continue;
      is_ordered |= one.mode != other.mode || one.mode == AccessMode::write || one.mode == AccessMode::update;
      is_exclusive |= one.mode == AccessMode::accumulate;
    }
  }
  require(!is_ordered || precedes(first, second), "t{} started before t{} ended", second.task, first.task);
  // NOLINTNEXTLINE(readability-suspicious-call-argument)
  const bool are_apart = precedes(first, second) || precedes(second, first);
  require(!is_exclusive || are_apart, "t{} and t{} accumulated at once", first.task, second.task);
}

void check_execution(const RandomCase& facts, const Execution& execution) {
  const RandomCase::Task& task = facts.tasks[execution.task];
  const auto time_s = task.time_s.at(kind_of(facts, execution.worker));
  const double excess_s = execution.end_s - execution.start_s - time_s.value_or(0) * (1 + execution.implementation);
  require(time_s && excess_s > -kToleranceS &&
              (excess_s < kToleranceS || facts.variant == RandomCase::Variant::shared_bandwidth),
          "t{} ran on the wrong group or for the wrong time", execution.task);
  if (!task.rank) return;
  require(facts.gpus > 0 ? execution.worker == *task.rank % (facts.hosts * facts.gpus)
                         : execution.worker / facts.cpus == *task.rank % facts.hosts,
          "t{} ran away from its rank", execution.task);
}

std::map<TaskId, Execution> spans_of_unfolded_tasks(const RandomCase& facts, const Trace& trace) {
  std::map<TaskId, Execution> spans;
  for (const Execution& execution : trace.executions) {
    if (execution.task < facts.tasks.size() || facts.variant != RandomCase::Variant::unfolding) continue;
    const TaskId parent = trace.added_tasks.at(execution.task - facts.tasks.size()).parent;
    if (parent == kNoId) continue;
    Execution& span = spans.try_emplace(parent, execution).first->second;
    span = {parent, 0, 0, std::min(span.start_s, execution.start_s), std::max(span.end_s, execution.end_s)};
  }
  return spans;
}

void check_totals(const RandomCase& facts, const Trace& trace, const RunResult& result) {
  double end_s = 0;
  std::vector<double> busy_s(facts.hosts * (facts.cpus + facts.gpus));
  for (const Execution& execution : trace.executions) {
    end_s = std::max(end_s, execution.end_s);
    busy_s.at(execution.worker) += execution.end_s - execution.start_s;
  }
  // The parts of an unfolded task come home after its last subtask.
  if (result.unfolded_tasks > 0) end_s = std::max(end_s, result.makespan_s);
  require(std::abs(result.makespan_s - end_s) < kToleranceS, "the makespan is {}, but the last task ends at {}",
          result.makespan_s, end_s);
  require(result.lower_bound_s > 0 && end_s >= result.lower_bound_s - kToleranceS, "the bound {} is wrong for {}",
          result.lower_bound_s, end_s);
  double energy_j = RandomCase::kBasePowerW * facts.hosts * end_s;
  for (WorkerId worker = 0; worker < busy_s.size(); ++worker) {
    const std::size_t kind = kind_of(facts, worker);
    energy_j +=
        RandomCase::kBusyPowerW.at(kind) * busy_s[worker] + RandomCase::kIdlePowerW.at(kind) * (end_s - busy_s[worker]);
    const WorkerResult& own = result.workers.at(worker);
    require(std::abs(own.executing_s - busy_s[worker]) < kToleranceS * static_cast<double>(1 + own.tasks),
            "{} executed for {}", own.name, busy_s[worker]);
    require(std::abs(own.executing_s + own.waiting_for_data_s + own.starved_s + own.overhead_s - end_s) < kToleranceS,
            "the states of {} do not add up", own.name);
    require(std::abs(own.waiting_for_transfers_s.value_or(own.waiting_for_data_s) +
                     own.waiting_for_memory_s.value_or(0) - own.waiting_for_data_s) < kToleranceS,
            "the waits of {} do not add up", own.name);
  }
  const CriticalPath& path = result.critical_path;
  require(path.queued_s >= 0 && std::abs(path.executing_s + path.queued_s + path.stalled_s - end_s) <
                                    kToleranceS * static_cast<double>(1 + result.tasks),
          "the critical path does not add up");
  require(std::abs(result.energy_j.value_or(-1) - energy_j) < 1e-6 * energy_j, "the energy should be {}", energy_j);
}

/// A value is the set of the tasks that went into it.
using Value = std::set<TaskId>;

class Replay {
 public:
  Replay(const RandomCase& facts, const Trace& trace) : facts_(facts), trace_(trace) {
    std::vector<Value> current(facts.data.size());
    std::vector<Value> before_accumulating = current;
    for (TaskId task = 0; task < facts.tasks.size(); ++task) {
      for (const Access access : facts.tasks[task].accesses) {
        Value& value = current[access.data];
        expected_[{task, access.data}] =
            access.mode == AccessMode::accumulate ? before_accumulating[access.data] : value;
        if (access.mode == AccessMode::write) value.clear();
        if (access.mode != AccessMode::read) value.insert(task);
        if (access.mode != AccessMode::accumulate) before_accumulating[access.data] = value;
      }
    }
  }

  void run(const RunResult& result) {
    // At one instant, things end, then buffers change, then things start.
    enum Step { kEndTask, kEndTransfer, kBuffer, kStartTransfer, kStartTask };
    std::vector<std::tuple<double, Step, std::size_t>> events;
    for (std::size_t i = 0; i < trace_.executions.size(); ++i) {
      events.emplace_back(trace_.executions[i].start_s, kStartTask, i);
      events.emplace_back(trace_.executions[i].end_s, kEndTask, i);
    }
    for (std::size_t i = 0; i < trace_.transfers.size(); ++i) {
      events.emplace_back(trace_.transfers[i].start_s, kStartTransfer, i);
      events.emplace_back(trace_.transfers[i].end_s, kEndTransfer, i);
    }
    for (std::size_t i = 0; i < trace_.buffer_events.size(); ++i)
      events.emplace_back(trace_.buffer_events[i].time_s, kBuffer, i);
    std::ranges::sort(events);
    for (const auto& [time_s, step, index] : events) {
      if (step == kBuffer) change_buffer(trace_.buffer_events[index]);
      if (step == kStartTask) start_task(trace_.executions[index]);
      if (step == kEndTask) end_task(trace_.executions[index]);
      if (step == kStartTransfer) start_transfer(trace_.transfers[index]);
      if (step == kEndTransfer) end_transfer(trace_.transfers[index]);
    }
    require(moved_bytes_ == result.transferred_bytes, "{} bytes moved", moved_bytes_);
    require(evictions_ == result.evictions, "there were {} evictions", evictions_);
  }

 private:
  struct Buffer {
    Value value{kNoId};  // rubbish
    int users = 0;
  };

  DataId origin(DataId data) const { return data < facts_.data.size() ? data : added(data).origin; }
  Bytes bytes(DataId data) const {
    return data < facts_.data.size() ? facts_.data[data].bytes : added(data).size_bytes;
  }
  const Trace::AddedDatum& added(DataId data) const { return trace_.added_data.at(data - facts_.data.size()); }
  bool stands_for_origin(DataId data) const {
    return data < facts_.data.size() || (added(data).kind == Trace::AddedDatum::Kind::replica && origin(data) != kNoId);
  }

  Buffer& buffer(DataId data, NodeId node) {
    require(buffers_.contains({data, node}), "datum {} is used in memory {} without a buffer", data, node);
    return buffers_.at({data, node});
  }

  void change_buffer(const Trace::BufferEvent& event) {
    Bytes& used = used_[event.node];
    if (event.kind != Trace::BufferEvent::Kind::allocated) {
      require(buffer(event.data, event.node).users == 0, "datum {} left memory {} while in use", event.data,
              event.node);
      buffers_.erase({event.data, event.node});
      used -= bytes(event.data);
      evictions_ += event.kind == Trace::BufferEvent::Kind::evicted ? 1 : 0;
      return;
    }
    require(buffers_.try_emplace({event.data, event.node}).second, "datum {} got two buffers", event.data);
    if (event.data < facts_.data.size() && !facts_.data[event.data].temporary && placed_.insert(event.data).second)
      buffer(event.data, event.node).value.clear();
    if (const auto message = messages_.extract(event.data)) buffer(event.data, event.node).value = message.mapped();
    used += bytes(event.data);
    require(is_disk(facts_, event.node) || used <= (is_host(facts_, event.node) ? facts_.host_bytes : facts_.gpu_bytes),
            "memory {} holds {} bytes", event.node, used);
  }

  void start_transfer(const Trace::Transfer& transfer) {
    const bool is_message = transfer.replica != kNoId;
    const bool uses_disk = is_disk(facts_, transfer.source) || is_disk(facts_, transfer.target);
    const bool is_peer = !is_host(facts_, transfer.source) && !is_host(facts_, transfer.target);
    require(!is_peer || (facts_.has_peer_links && !uses_disk && !is_message),
            "a transfer used a link that does not exist");
    const double other_bytes_per_s =
        uses_disk ? RandomCase::kDiskBytesPerS : (is_message ? RandomCase::kNetworkBytesPerS : 6e9);
    const double fastest_s =
        (is_peer ? 5e-6 : 10e-6) + static_cast<double>(bytes(transfer.data)) / (is_peer ? 20e9 : other_bytes_per_s);
    require(transfer.end_s - transfer.start_s >= fastest_s - kToleranceS, "a transfer beat its link");
    ++buffer(transfer.data, transfer.source).users;
    if (!is_message) {
      ++buffer(transfer.data, transfer.target).users;
      buffer(transfer.data, transfer.target).value = {kNoId};
    }
    in_flight_[&transfer] = buffer(transfer.data, transfer.source).value;
    moved_bytes_ += bytes(transfer.data);
  }

  void end_transfer(const Trace::Transfer& transfer) {
    Buffer& source = buffer(transfer.data, transfer.source);
    require(source.value == in_flight_.at(&transfer), "datum {} changed while it was being copied", transfer.data);
    --source.users;
    if (transfer.replica != kNoId) {
      messages_[transfer.replica] = source.value;
      return;
    }
    buffer(transfer.data, transfer.target).value = source.value;
    --buffer(transfer.data, transfer.target).users;
  }

  void start_task(const Execution& execution) {
    for (const Access access : execution.accesses) {
      Buffer& own = buffer(access.data, node_of(facts_, execution.worker));
      ++own.users;
      if (execution.task >= facts_.tasks.size() || !stands_for_origin(access.data) || is_dynamic(facts_) ||
          access.mode == AccessMode::write)
        continue;
      const Value& expected = expected_.at({execution.task, origin(access.data)});
      if (access.mode != AccessMode::accumulate) {
        require(own.value == expected, "t{} read a wrong value of d{}", execution.task, access.data);
        continue;
      }
      // The first accumulation into a temporary starts from nothing.
      if (access.data < facts_.data.size() && facts_.data[access.data].temporary && !latest_.contains(access.data))
        own.value.clear();
      require(std::ranges::includes(own.value, expected) &&
                  (!latest_.contains(access.data) || own.value == latest_[access.data]) &&
                  (facts_.hosts > 1 || own.value == latest_[access.data]),
              "t{} accumulated into a wrong value of d{}", execution.task, access.data);
    }
  }

  void end_task(const Execution& execution) {
    const NodeId node = node_of(facts_, execution.worker);
    Value added{execution.task};
    if (execution.task >= facts_.tasks.size()) {
      added.clear();
      for (const Access access : execution.accesses) {
        const Value& part = buffer(access.data, node).value;
        if (access.mode == AccessMode::read) added.insert(part.begin(), part.end());
      }
    }
    for (const Access access : execution.accesses) {
      Buffer& own = buffer(access.data, node);
      --own.users;
      if (access.mode == AccessMode::read) continue;
      if (access.mode == AccessMode::write) own.value.clear();
      own.value.insert(added.begin(), added.end());
      latest_[access.data] = own.value;
    }
  }

  const RandomCase& facts_;
  const Trace& trace_;
  std::map<std::pair<TaskId, DataId>, Value> expected_;
  std::map<std::pair<DataId, NodeId>, Buffer> buffers_;
  std::map<DataId, Value> latest_;
  std::map<const Trace::Transfer*, Value> in_flight_;
  std::map<DataId, Value> messages_;  // by replica: arrived, and still without a buffer
  std::set<DataId> placed_;
  std::map<NodeId, Bytes> used_;
  Bytes moved_bytes_ = 0;
  std::uint64_t evictions_ = 0;
};

}  // namespace

std::string check_schedule(const RandomCase& facts, const Trace& trace, const RunResult& result) {
  return first_violation([&] {
    std::vector<Execution> in_time = trace.executions;
    std::ranges::sort(in_time, {}, &Execution::start_s);
    std::map<WorkerId, double> free_at_s;
    std::map<TaskId, Execution> by_task;
    for (const Execution& execution : in_time) {
      require(execution.start_s >= free_at_s[execution.worker] - kToleranceS, "worker {} ran two tasks at once",
              execution.worker);
      free_at_s[execution.worker] = execution.end_s;
      require(by_task.try_emplace(execution.task, execution).second, "task {} ran twice", execution.task);
    }
    for (TaskId task = 0; task < facts.tasks.size(); ++task) {
      if (by_task.contains(task)) check_execution(facts, by_task.at(task));
    }
    const std::map<TaskId, Execution> unfolded = spans_of_unfolded_tasks(facts, trace);
    require(unfolded.size() == result.unfolded_tasks, "{} tasks were unfolded", unfolded.size());
    for (const auto& span : unfolded)
      require(by_task.insert(span).second, "t{} ran both whole and unfolded", span.first);
    std::uint64_t skipped = 0;
    for (TaskId task = 0; task < facts.tasks.size(); ++task) {
      if (!by_task.contains(task)) {
        require(++skipped <= result.skipped_tasks, "t{} never ran", task);
        continue;
      }
      for (auto earlier = by_task.begin(); earlier->first < task; ++earlier)
        check_pair(facts, earlier->second, by_task.at(task));
    }
    require(skipped == result.skipped_tasks, "{} tasks were skipped", skipped);
    check_totals(facts, trace, result);
  });
}

std::string check_data(const RandomCase& facts, const Trace& trace, const RunResult& result) {
  return first_violation([&] { Replay(facts, trace).run(result); });
}

}  // namespace dagcast::test
