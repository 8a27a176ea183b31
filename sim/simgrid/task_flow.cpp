#include "sim/simgrid/task_flow.hpp"

#include <algorithm>

namespace dagcast {

TaskFlow::TaskFlow(LiveGraph& graph, CopyTable& copies, DataMover& mover, Clock& clock)
    : graph_(graph),
      fixed_(graph.scenario().graph),
      copies_(copies),
      mover_(mover),
      clock_(clock),
      settings_(graph.scenario().machine.runtime()),
      unfinished_predecessors_(fixed_.predecessor_counts()),
      phase_end_(fixed_.annotations().warmup_end.value_or(fixed_.task_count())),
      remaining_uses_(fixed_.data_count()) {
  for (TaskId task = 0; task < fixed_.task_count(); ++task) {
    for (const Access access : fixed_.accesses(task)) ++remaining_uses_[access.data];
  }
  date_submissions();
}

// The application also submits an empty task for each join, each hint and each temporary that it is done with, and
// itself hands over the tasks that depend on nothing. Dates count from the start of the warm-up, or from its end.
void TaskFlow::date_submissions() {
  struct Process {
    double submissions = 0;
    double roots = 0;
    double paused_s = 0;
  };
  const Annotations& notes = fixed_.annotations();
  IdTable<std::uint32_t> later_uses = remaining_uses_;
  auto gate = static_cast<VertexId>(fixed_.task_count());
  std::unordered_map<std::uint32_t, Process> processes;  // by rank
  Process* process = &processes[0];
  double earliest_s = 0;
  submitted_at_s_.reserve(fixed_.task_count());
  for (TaskId task = 0; task < fixed_.task_count(); ++task) {
    for (; gate < fixed_.vertex_count() && fixed_.gate(gate).kind != Gate::Kind::barrier &&
           fixed_.gate(gate).submitted_before <= task;
         ++gate) {
      process->submissions += fixed_.gate(gate).kind == Gate::Kind::demote ? 0 : 1;
    }
    if (task == notes.warmup_end) {
      for (auto& entry : processes) entry.second = {};
      earliest_s = 0;
    }
    if (notes.ranks_keep_order && notes.bindings[task].kind == Binding::Kind::rank)
      process = &processes[notes.bindings[task].index];
    // A collective is one call, however many steps it has, and a message is posted with the task that needs it.
    const double own = graph_.is_communication(task) ? 0 : 1;
    const double busy_s =
        (process->submissions += own) * settings_.submit_overhead_s + process->roots * settings_.release_overhead_s;
    earliest_s = std::max(earliest_s, fixed_.earliest_submission_s(task));
    process->paused_s = std::max(process->paused_s, earliest_s - busy_s);
    submitted_at_s_.push_back(busy_s + process->paused_s);
    process->roots += unfinished_predecessors_[task] == 0 ? own : 0;
    for (const Access access : fixed_.accesses(task)) {
      process->submissions += --later_uses[access.data] == 0 && graph_.is_temporary(access.data) ? own : 0;
    }
  }
}

// A hint or a free is two empty tasks: one acquires the datum, and submits another to let it go.
double TaskFlow::request_overhead_s() const { return 2 * settings_.release_overhead_s + settings_.submit_overhead_s; }

void TaskFlow::start(EvictionPolicy& eviction, std::function<void()> on_warm) {
  if (fixed_.annotations().warmup_end) on_warm_ = std::move(on_warm);
  eviction_ = &eviction;
  std::vector<VertexId> open;
  for (auto vertex = static_cast<VertexId>(fixed_.task_count()); vertex < fixed_.vertex_count(); ++vertex) {
    if (fixed_.gate(vertex).kind == Gate::Kind::merge) ++remaining_uses_[fixed_.gate(vertex).data];
    if (unfinished_predecessors_[vertex] == 0) open.push_back(vertex);
  }
  // These are hints about data that are still at home.
  for (const VertexId vertex : open) release_successors(vertex);
  submit_until_pause();
  check_warmup();
}

double TaskFlow::submission_span_s() const {
  const auto dates_s = std::span(submitted_at_s_).subspan(phase_start_, phase_end_ - phase_start_);
  return dates_s.empty() ? 0 : std::ranges::max(dates_s);
}

// The warm-up is over once its merges are, too.
void TaskFlow::check_warmup() {
  if (!on_warm_ || unfinished_tasks() > fixed_.task_count() - phase_end_) return;
  phase_start_ = std::exchange(phase_end_, fixed_.task_count());
  std::exchange(on_warm_, nullptr)();
}

void TaskFlow::submit_counted_tasks() {
  paused_s_ = clock_.now_s();
  submit_until_pause();
}

// Each pause moves all the later dates by the time that the application lost in it.
void TaskFlow::submit_until_pause() {
  const std::span<const Pause> pauses =
      std::span(fixed_.pauses()).first(settings_.application_pauses ? fixed_.pauses().size() : 0);
  const TaskId first = submitted_tasks_;
  if (first > phase_start_) paused_s_ += std::max(0.0, clock_.now_s() - submitted_at_s_[first - 1]);
  for (; first < phase_end_ && next_pause_ < pauses.size() && pauses[next_pause_].submitted_before == first;
       ++next_pause_)
    paused_s_ +=
        settings_.clearing_s_per_mib * static_cast<double>(pauses[next_pause_].cleared_bytes) / kBytesPerMebibyte;
  submitted_tasks_ =
      next_pause_ < pauses.size() ? std::min(phase_end_, pauses[next_pause_].submitted_before) : phase_end_;
  roots_.clear();
  for (TaskId task = first; task < submitted_tasks_; ++task) {
    submitted_at_s_[task] += paused_s_;
    if (unfinished_predecessors_[task] == 0) roots_.push_back(task);
  }
  if (fixed_.annotations().ranks_keep_order)
    std::ranges::stable_sort(roots_, {}, [&](TaskId task) { return submitted_at_s(task); });
  submit_roots(0);
}

// Submission dates are known in advance, so only a task that is otherwise ready needs an event for its own.
void TaskFlow::submit_roots(std::uint32_t first) {
  for (; first < roots_.size(); ++first) {
    if (submitted_at_s(roots_[first]) > clock_.now_s()) {
      clock_.call_at<&TaskFlow::submit_roots>(submitted_at_s(roots_[first]), this, first);
      return;
    }
    on_submitted(roots_[first]);
  }
}

// Without recursion: a long run of hints on one datum is a long chain of gates.
void TaskFlow::release_successors(VertexId vertex) {
  for (const VertexId successor : fixed_.successors(vertex)) satisfy(successor);
  while (!opened_gates_.empty()) {
    const VertexId gate = opened_gates_.back();
    opened_gates_.pop_back();
    for (const VertexId successor : fixed_.successors(gate)) satisfy(successor);
  }
}

void TaskFlow::satisfy(VertexId vertex) {
  if (--unfinished_predecessors_[vertex] > 0) return;
  if (!fixed_.is_task(vertex)) {
    open_gate(vertex);
  } else if (vertex >= submitted_tasks_) {
    return;
  } else if (submitted_at_s(vertex) > clock_.now_s()) {
    clock_.call_at<&TaskFlow::on_submitted>(submitted_at_s(vertex), this, vertex);
  } else {
    on_submitted(vertex);
  }
}

// Locks are taken in the order of the data's ids, so two tasks cannot each hold what the other needs.
void TaskFlow::take_locks(TaskId task, DataId from) {
  while (true) {
    DataId next = kNoId;
    for (const Access access : fixed_.accesses(task)) {
      if (access.mode == AccessMode::accumulate && access.data >= from) next = std::min(next, access.data);
    }
    if (next == kNoId) break;
    Lock& lock = locks_[next];
    if (std::exchange(lock.is_taken, true)) {
      lock.waiters.push({graph_.priority(task), lock_arrivals_++, task});
      return;
    }
    from = next + 1;
  }
  for (Interceptor* interceptor : interceptors_) {
    if (interceptor->takes(task)) return;
  }
  hand_over(task);
}

void TaskFlow::pass_lock_on(DataId data) {
  Lock& lock = locks_[data];
  lock.is_taken = !lock.waiters.empty();
  if (!lock.is_taken) return;
  const TaskId next = lock.waiters.top().task;
  lock.waiters.pop();
  take_locks(next, data + 1);
}

void TaskFlow::open_gate(VertexId vertex) {
  const Gate& gate = fixed_.gate(vertex);
  const Machine& machine = graph_.scenario().machine;
  if (gate.kind == Gate::Kind::join || gate.kind == Gate::Kind::merge) {
    housekeeping_.gates_s += settings_.release_overhead_s;
  }
  if (gate.kind == Gate::Kind::merge) {
    start_merge(vertex);
    return;
  }
  if (gate.kind == Gate::Kind::write_back && (machine.disk() != kNoId || !graph_.is_temporary(gate.data))) {
    mover_.write_back_in_background(gate.data);
    housekeeping_.gates_s += request_overhead_s();
  }
  if (gate.kind == Gate::Kind::demote && fixed_.datum(gate.data).kind == TensorKind::samples)
    mover_.drop_from_devices(gate.data);
  for (NodeId node = 0; gate.kind == Gate::Kind::demote && node < copies_.node_count(); ++node) {
    if (machine.evicts(node) && copies_.copy(gate.data, node).allocated) eviction_->wont_use(gate.data, node);
  }
  opened_gates_.push_back(vertex);
}

void TaskFlow::bind_accesses(TaskId task, WorkerId worker, std::vector<Access>& bound) {
  const std::span<const Access> accesses = graph_.accesses(task);
  bound.assign(accesses.begin(), accesses.end());
  for (Access& access : bound) {
    if (access.mode != AccessMode::reduce) continue;
    auto& copies = private_copies_[access.data];
    const auto own = std::ranges::lower_bound(copies, std::pair(worker, DataId{0}));
    if (own != copies.end() && own->first == worker) {
      access = {own->second, AccessMode::update};
    } else {
      access = {graph_.add_private_copy(access.data), AccessMode::write};
      copies.emplace(own, worker, access.data);
      copies_.cover_new_data();
    }
  }
  std::ranges::sort(bound, {}, &Access::data);
}

// A binary tree over the datum's own value, if it has one, and the private copies in order of worker. A datum without
// a value then gets a copy of the sum.
void TaskFlow::start_merge(VertexId gate) {
  const DataId data = fixed_.gate(gate).data;
  const bool has_value = copies_.datum(data).valid_copies > 0;
  std::vector<DataId> parts(has_value ? 1 : 0, data);
  const auto copies = private_copies_.extract(data);
  for (const auto& copy : copies.mapped()) parts.push_back(copy.second);
  const auto successors = fixed_.successors(gate);
  const std::int32_t priority =
      !successors.empty() && fixed_.is_task(successors[0]) ? graph_.priority(successors[0]) : 0;

  const auto first_task = static_cast<TaskId>(graph_.task_count());
  std::vector<TaskId> producers(parts.size(), kNoId);
  const auto add_step = [&](std::size_t left, std::size_t right, AccessMode mode) {
    const std::array accesses{Access{parts[left], mode}, Access{parts[right], AccessMode::read}};
    const TaskId task = graph_.add_merge(gate, graph_.task_count() - first_task, priority, accesses);
    for (const Access access : accesses) ++remaining_uses_[access.data];
    MergeStep step{gate};
    for (const TaskId producer : {producers[left], producers[right]}) {
      if (producer == kNoId) continue;
      merge_steps_[producer - fixed_.task_count()].next = task;
      ++step.unfinished_inputs;
    }
    merge_steps_[task - fixed_.task_count()] = step;
    producers[left] = task;
    if (step.unfinished_inputs == 0) hand_over(task);
  };
  for (std::size_t stride = 1; stride < parts.size(); stride *= 2) {
    for (std::size_t left = 0; left + stride < parts.size(); left += 2 * stride) {
      add_step(left, left + stride, AccessMode::update);
    }
  }
  if (!has_value) {
    parts.push_back(data);
    producers.push_back(kNoId);
    add_step(parts.size() - 1, 0, AccessMode::write);
  }
  end_use(data);
}

void TaskFlow::end_use(DataId data) {
  if (--remaining_uses_[data] > 0 || !graph_.is_temporary(data)) return;
  mover_.discard(data);
  if (graph_.origin(data) == data) housekeeping_.frees_s += request_overhead_s();
}

void TaskFlow::finish(TaskId task) {
  ++finished_;
  for (Interceptor* interceptor : interceptors_) interceptor->finished(task);
  if (graph_.parent(task) == kNoId) release_after(task);
  check_warmup();
  if (unfinished_tasks() == 0) mover_.stop();
}

void TaskFlow::release_after(TaskId task) {
  for (const Access access : graph_.accesses(task)) {
    if (access.mode == AccessMode::accumulate) pass_lock_on(access.data);
    end_use(access.data);
  }
  if (!graph_.is_merge(task)) {
    release_successors(task);
    if (++finished_fixed_tasks_ == submitted_tasks_ && submitted_tasks_ < phase_end_) submit_until_pause();
    return;
  }
  const MergeStep step = merge_steps_[task - fixed_.task_count()];
  if (step.next == kNoId) {
    release_successors(step.gate);
  } else if (--merge_steps_[step.next - fixed_.task_count()].unfinished_inputs == 0) {
    hand_over(step.next);
  }
}

}  // namespace dagcast
