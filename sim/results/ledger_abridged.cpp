// The part of Ledger that books what no worker runs in the simulation: repeats, like ranks, and updates on the host.

#include <algorithm>
#include <limits>

#include "core/error.hpp"
#include "core/units.hpp"
#include "platforms/gpu_clock.hpp"
#include "sim/results/ledger.hpp"

namespace dagcast {
namespace {

double covered_s(std::vector<TaskSpan> spans) {
  std::ranges::sort(spans, {}, &TaskSpan::start_s);
  double total_s = 0;
  double until_s = std::numeric_limits<double>::lowest();
  for (const TaskSpan& span : spans) {
    total_s += std::max(0.0, span.end_s - std::max(until_s, span.start_s));
    until_s = std::max(until_s, span.end_s);
  }
  return total_s;
}

}  // namespace

Ledger::RepeatedWork Ledger::add_up(Repeat repeat, const Noise& noise) {
  const TaskGraph& graph = scenario_.graph;
  RepeatedWork work;
  TimeSplitter splitter(graph, spans_, pacings_, pacings_[repeat.first].ready_s);
  const double host_start_s = pacings_[repeat.first].issued_s - scenario_.host.turns[repeat.first].issue_s;
  double compute_before_path_s = 0;
  for (TaskId task = repeat.first; task <= repeat.last; ++task) {
    const StepParts before = splitter.parts();
    splitter.add(task);
    const TaskSpan& span = spans_[task];
    if (span.worker == kNoId) continue;
    const double device_s =
        splitter.parts().compute_s + splitter.parts().communication_s - before.compute_s - before.communication_s;
    if (pacings_[task].issued_s - host_start_s > work.host_path_s)
      std::tie(work.host_path_s, compute_before_path_s) =
          std::pair(pacings_[task].issued_s - host_start_s, before.compute_s);
    work.host_path_s += device_s;

    const GroupId group = scenario_.machine.workers()[span.worker].group;
    const Cost& cost = scenario_.costs.cost(graph.task(task).operation, group);
    ++work.kernels;
    work.mean_s += cost.time_s;
    work.sampled_s += noise.duration_s(cost, scenario_.whole_task(task), scenario_.links.first_group + group);
    work.variance_s2 += noise.variance_s2(cost);
    work.energy_j += cost.power_w.value_or(0) * (span.end_s - span.start_s);
    work.lacks_power |= !cost.power_w;
    work.time_by_class_s.at(static_cast<std::size_t>(cost.source)) += span.end_s - span.start_s;
    for (const Access access : graph.accesses(task)) {
      if (graph.datum(access.data).kind == TensorKind::samples && repeated_samples_.insert(access.data).second)
        work.sample_bytes.push_back(graph.datum(access.data).size_bytes);
    }
  }
  work.parts = splitter.parts();
  work.moving_s = covered_s({spans_.begin() + repeat.first, spans_.begin() + repeat.last + 1}) - work.parts.compute_s;
  if (work.parts.compute_s > 0) work.path_share = 1 - compute_before_path_s / work.parts.compute_s;
  return work;
}

// It ends once the device has done the work, and no sooner than the host can issue it. Its kernels draw their own
// noise.
Ledger::Repetition Ledger::record_repeat(TaskId task, WorkerId worker, double start_s, const Noise& noise) {
  const Repeat repeat = scenario_.graph.annotations().repeats[task];
  const auto [entry, is_new] = repeated_work_.try_emplace(repeat.first);
  if (is_new) entry->second = add_up(repeat, noise);
  const RepeatedWork& work = entry->second;
  Pacing& pacing = pacings_[task];
  pacing.least_s = noise.total_s(work.mean_s, work.variance_s2, scenario_.whole_task(task));
  pacing.compute_s = work.parts.compute_s - work.sampled_s + pacing.least_s;
  pacing.communication_s = work.parts.communication_s;
  start_s -= origin_s_;
  const double host_end_s =
      pacing.issued_s + work.host_path_s + work.path_share * (pacing.compute_s - work.parts.compute_s);
  const double end_s = std::max(start_s + pacing.compute_s + pacing.communication_s, host_end_s);

  advance(worker, WorkerActivity::executing, start_s + pacing.compute_s);
  advance(worker, WorkerActivity::waiting_for_transfers, std::min(end_s, start_s + pacing.compute_s + work.moving_s));
  advance(worker, WorkerActivity::starved, end_s);
  const double scale = work.parts.compute_s > 0 ? pacing.compute_s / work.parts.compute_s : 1;
  WorkerTotals& totals = workers_[worker];
  totals.tasks += work.kernels;
  totals.busy_energy_j += scale * work.energy_j;
  totals.lacks_power |= work.lacks_power;
  for (std::size_t source = 0; source < time_by_class_s_.size(); ++source)
    time_by_class_s_.at(source) += scale * work.time_by_class_s.at(source);
  const MemoryId memory = scenario_.machine.workers()[worker].node;
  for (const Bytes bytes : work.sample_bytes) {
    if (memory == kHostRam) continue;
    count_transfer({kNoId, kHostRam, memory, bytes, 0, 0}, 1);
    ++totals_.loads;
    ++totals_.memories[memory].loads;
  }
  spans_[task] = {start_s, end_s, worker};
  totals_.makespan_s = std::max(totals_.makespan_s, end_s);
  if (trace_ != nullptr && end_s > start_s) {
    const double idle_j =
        idle_draw_w(scenario_.machine.group_of(worker)).value_or(0) * (end_s - start_s - pacing.compute_s);
    trace_->executions.push_back({task,
                                  scenario_.graph.task(task).operation,
                                  worker,
                                  start_s,
                                  end_s,
                                  {},
                                  0,
                                  (scale * work.energy_j + idle_j) / (end_s - start_s)});
  }
  return {end_s + origin_s_, pacing.least_s - work.mean_s, work.variance_s2};
}

void Ledger::record_host_update(TaskId task) {
  const Annotations& notes = scenario_.graph.annotations();
  if (task < scenario_.graph.first_counted_task()) return;
  host_update_bytes_[notes.bindings[task].index] +=
      static_cast<double>(notes.collectives[task].size_bytes) * (1 + notes.repeat_counts[task]);
}

void Ledger::copy_to_like_ranks(const std::vector<Machine::Seat>& seats) {
  const Machine& machine = scenario_.machine;
  const std::uint32_t like_ranks = scenario_.graph.annotations().like_ranks;
  const std::uint32_t likes_in_node = std::min(like_ranks, machine.node(0).accelerator_count());
  const auto copy_memory = [&](MemoryId from, MemoryId to) {
    totals_.memories[to] = {std::move(totals_.memories[to].name), totals_.memories[from].capacity_bytes,
                            totals_.memories[from].peak_bytes,    totals_.memories[from].loads,
                            totals_.memories[from].evictions,     totals_.memories[from].reserved_bytes};
    uses_[to] = uses_[from];
  };
  for (std::uint32_t rank = 0; rank < seats.size(); ++rank) {
    const Machine::Seat own = seats[rank];
    const Machine::Seat first = seats[rank - rank % like_ranks];
    const MemoryId host = machine.memory_at(own.node, kHostRam);
    if (MemoryResult& ram = totals_.memories[host]; own.worker == 0 && rank % like_ranks == 0) {
      ram.peak_bytes *= likes_in_node;
      if (const Bytes capacity_bytes = machine.node(own.node).platform().host_memory_bytes;
          ram.peak_bytes > capacity_bytes)
        throw SimulationError(fmt::format("out of memory: a node's ranks need {} in host RAM, which has {}",
                                          format_bytes(ram.peak_bytes), format_bytes(capacity_bytes)));
    }
    if (rank % like_ranks == 0) continue;
    if (own.worker == 0) copy_memory(machine.memory_at(first.node, kHostRam), host);
    copy_memory(machine.memory_at(first.node, first.memory), machine.memory_at(own.node, own.memory));
    workers_[machine.worker_at(own)] = workers_[machine.worker_at(first)];
  }
  for (const auto count :
       {&RunResult::transfers, &RunResult::transferred_bytes, &RunResult::loads, &RunResult::network_bytes})
    totals_.*count *= like_ranks;
  for (double* const total : {&sending_s_, &host_ram_bytes_, &device_bytes_}) *total *= like_ranks;
}

// All of a node's cores work on each update together.
void Ledger::book_host_updates(const std::vector<Machine::Seat>& seats) {
  const Machine& machine = scenario_.machine;
  std::map<ClusterNodeId, double> bytes_by_node;
  for (const auto& [first, bytes] : host_update_bytes_) {
    for (std::size_t like = 0; like < scenario_.graph.annotations().like_ranks; ++like)
      bytes_by_node[seats[(first + like) % seats.size()].node] += bytes;
  }
  for (const auto& [id, bytes] : bytes_by_node) {
    const Machine& node = machine.node(id);
    const double busy_s = bytes / host_update_bytes_per_s(node);
    host_ram_bytes_ += bytes;
    for (WorkerId core = node.accelerator_count(); core < node.workers().size(); ++core) {
      WorkerTotals& totals = workers_[machine.worker_at({id, core})];
      const double free_s = std::clamp(totals_.makespan_s - totals.accounted_s, 0.0, busy_s);
      totals.times_s[static_cast<int>(WorkerActivity::executing)] += free_s;
      totals.accounted_s += free_s;
      totals.busy_energy_j += node.group_of(core).busy_power_w.value_or(0) * free_s;
    }
  }
}

void Ledger::close(double last_end_s) {
  totals_.makespan_s = std::max(totals_.makespan_s, last_end_s - origin_s_);
  if (scenario_.graph.annotations().like_ranks > 1) copy_to_like_ranks(scenario_.machine.seats());
  if (!host_update_bytes_.empty()) book_host_updates(scenario_.machine.seats());
}

}  // namespace dagcast
