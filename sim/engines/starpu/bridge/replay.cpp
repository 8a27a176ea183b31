#include "sim/engines/starpu/bridge/replay.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/error.hpp"
#include "core/text.hpp"

namespace dagcast::starpu {
namespace {

// StarPU's callbacks carry no context.
Replay* the_replay = nullptr;

// StarPU reads a duration of 0 as a missing model. The time that passes is still the true one.
constexpr double kShortestUs = 1e-6;

starpu_data_access_mode mode_of(AccessMode mode) {
  constexpr std::array<int, 5> kModes{STARPU_R, STARPU_W, STARPU_RW, STARPU_RW | STARPU_COMMUTE, STARPU_REDUX};
  return static_cast<starpu_data_access_mode>(kModes.at(static_cast<std::size_t>(mode)));
}

}  // namespace

Replay::Replay(LiveGraph& graph, Ledger& ledger, Storage& storage, double (*clock_s)(), const Functions& functions,
               bool has_energy_model)
    : graph_(graph),
      fixed_(graph.scenario().graph),
      machine_(graph.scenario().machine),
      ledger_(ledger),
      clock_s_(clock_s),
      data_(graph, ledger, storage, [this] { return now_s(); }),
      functions_(functions),
      has_energy_model_(has_energy_model) {
  the_replay = this;
  time_model_.type = energy_model_.type = STARPU_PER_ARCH;
  time_model_.symbol = "time";
  energy_model_.symbol = "energy";
  time_model_.arch_cost_function = [](starpu_task* task, starpu_perfmodel_arch* architecture, unsigned) {
    Replay& self = *the_replay;
    self.on_estimate(task);
    const Cost& cost = self.graph_.scenario().costs.cost(self.operation_of(task), self.group_of(*architecture));
    return std::max(kShortestUs, cost.time_s * 1e6);
  };
  energy_model_.arch_cost_function = [](starpu_task* task, starpu_perfmodel_arch* architecture, unsigned) {
    const Replay& self = *the_replay;
    return self.graph_.added_energy_j(self.operation_of(task), self.group_of(*architecture)).value_or(0);
  };
  prepare_reductions();
}

// That codelet outlives this StarPU, and would lead the next one to our models.
Replay::~Replay() {
  if (copy_codelet_ != nullptr) *copy_codelet_ = original_copy_codelet_;
}

starpu_codelet* Replay::codelet_for(const std::string& kernel, GroupSet eligible, bool merges) {
  const auto [entry, is_new] = codelets_.try_emplace({kernel.empty() ? "task" : kernel, eligible, merges});
  starpu_codelet& codelet = entry->second;
  if (!is_new) return &codelet;
  starpu_codelet_init(&codelet);
  codelet.name = std::get<0>(entry->first).c_str();
  codelet.model = &time_model_;
  codelet.energy_model = has_energy_model_ ? &energy_model_ : nullptr;
  const starpu_cpu_func_t function = merges ? functions_.merge : functions_.task;
  if (merges) {
    codelet.flags = STARPU_CODELET_SIMGRID_EXECUTE;
    codelet.nbuffers = 2;
    codelet.modes[0] = mode_of(AccessMode::accumulate);
    codelet.modes[1] = STARPU_R;
  } else {
    codelet.nbuffers = STARPU_VARIABLE_NBUFFERS;
    codelet.cuda_flags[0] = STARPU_CUDA_ASYNC;
  }

  std::array<bool, 2> is_excluded{};  // by kind
  for (GroupId id = 0; id < machine_.groups().size(); ++id) {
    const DeviceGroup& group = machine_.groups()[id];
    if (contains(eligible, id)) {
      (group.kind == DeviceKind::cpu ? codelet.cpu_funcs[0] : codelet.cuda_funcs[0]) = function;
    } else if (group.count > 0) {
      is_excluded.at(static_cast<std::size_t>(group.kind)) = true;
    }
  }
  // It slows StarPU and turns off some of its prefetching, so it is there only to tell groups of one kind apart.
  if ((is_excluded[0] && codelet.cpu_funcs[0] != nullptr) || (is_excluded[1] && codelet.cuda_funcs[0] != nullptr)) {
    codelet.can_execute = can_execute;
  }
  return &codelet;
}

GroupSet Replay::merging_groups(DataId data) const {
  return graph_.scenario().costs.eligible_groups(fixed_.datum(data).merge, 2 * fixed_.datum(data).size_bytes);
}

int Replay::can_execute(unsigned worker, starpu_task* task, unsigned /*implementation*/) {
  const Replay& self = *the_replay;
  const GroupSet groups = self.is_merge(task) ? self.merging_groups(BufferInterface::of(task->handles[0]).data)
                                              : self.graph_.eligible_groups(task->tag_id - 1);
  const std::span<const Worker> workers = self.machine_.workers();
  return worker < workers.size() && contains(groups, workers[worker].group) ? 1 : 0;
}

// A merge into a datum that has no value yet ends with a copy, by a codelet of StarPU's that only its tasks lead to.
// Uncalibrated, it would take no time, and the dm family would place it wherever the fewest tasks wait.
void Replay::model_final_copies() {
  policys_submit_hook_ = std::exchange(starpu_sched_get_sched_policy()->submit_hook, [](starpu_task* task) {
    Replay& self = *the_replay;
    if (starpu_codelet* codelet = task->cl;
        codelet != nullptr && task->tag_id == 0 && codelet->nbuffers == 2 && codelet->modes[0] == STARPU_W) {
      if (self.copy_codelet_ == nullptr)
        std::tie(self.copy_codelet_, self.original_copy_codelet_) = std::pair(codelet, *codelet);
      codelet->model = &self.time_model_;
      codelet->energy_model = self.has_energy_model_ ? &self.energy_model_ : nullptr;
      codelet->flags |= STARPU_CODELET_SIMGRID_EXECUTE;
      codelet->cpu_funcs[0] = codelet->cuda_funcs[0] = self.functions_.merge;
      codelet->can_execute = can_execute;
    }
    if (self.policys_submit_hook_ != nullptr) self.policys_submit_hook_(task);
  });
}

// A task's unused tag holds its id plus one.
TaskId Replay::id_of(starpu_task* task) {
  if (task->tag_id == 0) {
    const AccessMode target_mode = task->cl->modes[0] == STARPU_W ? AccessMode::write : AccessMode::update;
    task->tag_id = 1 + add_merge(task->priority, {Access{data_.id_of(task->handles[0]), target_mode},
                                                  Access{data_.id_of(task->handles[1]), AccessMode::read}});
  }
  return static_cast<TaskId>(task->tag_id - 1);
}

TaskId Replay::add_merge(std::int32_t priority, const std::array<Access, 2>& accesses) {
  auto& [gate, count] = merge_counts_.at(graph_.origin(accesses[0].data));
  return graph_.add_merge(gate, count++, priority, accesses);
}

OperationId Replay::operation_of(const starpu_task* task) const {
  return is_merge(task) ? fixed_.datum(BufferInterface::of(task->handles[0]).data).merge
                        : fixed_.task(task->tag_id - 1).operation;
}

GroupId Replay::group_of(const starpu_perfmodel_arch& architecture) const {
  const starpu_perfmodel_device& device = architecture.devices[0];
  return machine_.workers()[device.devid + (device.type == STARPU_CPU_WORKER ? machine_.nodes().size() - 1 : 0)].group;
}

// A temporary that is first accumulated into needs the initialiser too.
void Replay::prepare_reductions() {
  initialiser_.cpu_funcs[0] = initialiser_.cuda_funcs[0] = functions_.initialise;
  initialiser_.nbuffers = 1;
  initialiser_.modes[0] = STARPU_W;
  for (TaskId task = 0; task < fixed_.task_count(); ++task) {
    for (const Access access : fixed_.accesses(task)) {
      if (access.mode != AccessMode::accumulate || !graph_.is_temporary(access.data)) continue;
      starpu_data_set_reduction_methods(data_.handle(access.data), nullptr, &initialiser_);
    }
  }
  for (auto vertex = static_cast<VertexId>(fixed_.task_count()); vertex < fixed_.vertex_count(); ++vertex) {
    const Gate& gate = fixed_.gate(vertex);
    if (gate.kind != Gate::Kind::merge || !merge_counts_.try_emplace(gate.data, vertex, 0).second) continue;
    starpu_data_set_reduction_methods(data_.handle(gate.data), codelet_for("merge", merging_groups(gate.data), true),
                                      &initialiser_);
  }
  if (!merge_counts_.empty()) model_final_copies();
}

starpu_task* Replay::make_task(TaskId id) {
  starpu_task* task = starpu_task_create();
  const std::span<const Access> accesses = fixed_.accesses(id);
  task->cl = codelet_for(fixed_.operations()[fixed_.task(id).operation].kernel, graph_.eligible_groups(id), false);
  task->tag_id = id + 1;
  task->priority = fixed_.task(id).priority;
  task->nbuffers = static_cast<int>(accesses.size());
  if (accesses.size() > STARPU_NMAXBUFS) {
    // StarPU frees these with the task.
    task->dyn_handles = static_cast<starpu_data_handle_t*>(std::calloc(accesses.size(), sizeof(void*)));
    task->dyn_modes =
        static_cast<starpu_data_access_mode*>(std::calloc(accesses.size(), sizeof(starpu_data_access_mode)));
  }
  for (std::size_t i = 0; i < accesses.size(); ++i) {
    (task->dyn_handles != nullptr ? task->dyn_handles : task->handles)[i] = data_.handle(accesses[i].data);
    (task->dyn_modes != nullptr ? task->dyn_modes : task->modes)[i] = mode_of(accesses[i].mode);
  }
  return task;
}

// By id, and null for a task with no explicit dependency at either end. StarPU counts a dependency twice if it is
// declared while its first task is releasing others, so all are declared before anything runs.
std::vector<starpu_task*> Replay::link_tasks() {
  std::vector<starpu_task*> tasks(fixed_.task_count());
  std::vector<std::pair<TaskId, TaskId>> dependencies = fixed_.explicit_dependencies();
  std::ranges::stable_sort(dependencies, {}, &std::pair<TaskId, TaskId>::second);
  for (const auto& [before, after] : dependencies) {
    if (before < fixed_.first_counted_task() && after >= fixed_.first_counted_task()) continue;
    for (const TaskId id : {before, after}) {
      if (tasks[id] == nullptr) tasks[id] = make_task(id);
    }
    starpu_task_declare_deps_array(tasks[after], 1, &tasks[before]);
  }
  return tasks;
}

void Replay::submit(TaskId id, starpu_task* task) {
  on_submission(id);
  if (const int error = starpu_task_submit(task); error != 0) {
    throw SimulationError(
        fmt::format("StarPU refused task {}: {}", quote(fixed_.task_name(id)), std::strerror(-error)));
  }
}

void Replay::end_use(Access access) {
  starpu_data_handle_t handle = data_.handle(access.data);
  // StarPU merges a reduction only when something else asks for the datum.
  if (access.mode == AccessMode::reduce) {
    unread_reductions_.push_back(access.data);
    const auto release = [](void* acquired) {
      starpu_data_release_on_node(static_cast<starpu_data_handle_t>(acquired), STARPU_ACQUIRE_NO_NODE);
    };
    starpu_data_acquire_on_node_cb(handle, STARPU_ACQUIRE_NO_NODE, STARPU_R, release, handle);
  }
  if (graph_.is_temporary(access.data)) starpu_data_invalidate_submit(handle);
}

// StarPU does nothing with a hint on a temporary, and aborts if it has no value.
void Replay::pass_hint(DataId data, bool is_used_later) {
  starpu_data_handle_t handle = data_.handle(data);
  if (graph_.is_temporary(data)) return;
  if (fixed_.datum(data).kind != TensorKind::samples || is_written_[data] || machine_.nodes().size() == 1) {
    starpu_data_wont_use(handle);
    return;
  }
  // A batch that tasks only read is freed on the devices, and the application writes it again in host RAM for its next
  // epoch.
  starpu_data_invalidate_submit(handle);
  const auto release = [](void* acquired) { starpu_data_release(static_cast<starpu_data_handle_t>(acquired)); };
  if (is_used_later) starpu_data_acquire_cb(handle, STARPU_W, release, handle);
}

// The application reads each datum in host RAM, as soon as it is written.
void Replay::deliver(TaskId task) {
  on_submission(task);
  for (const Access access : fixed_.accesses(task)) {
    ++awaited_deliveries_;
    const auto on_arrival = [](void* argument) {
      Delivery& delivery = *static_cast<Delivery*>(argument);
      delivery.date_s = the_replay->now_s();
      starpu_data_release(delivery.handle);
      --the_replay->awaited_deliveries_;
    };
    Delivery& delivery = deliveries_.emplace_back(Delivery{task, data_.handle(access.data)});
    starpu_data_acquire_cb(delivery.handle, STARPU_R, on_arrival, &delivery);
  }
}

void Replay::record_deliveries() {
  std::ranges::stable_sort(deliveries_, {}, &Delivery::date_s);
  for (const Delivery& delivery : deliveries_) {
    if (delivery.task >= fixed_.first_counted_task())
      ledger_.record_fate(delivery.task, Fate::communicated, delivery.date_s);
  }
}

void Replay::submit_range(TaskId first, TaskId end, double origin_s) {
  if (fixed_.submits_before_start()) starpu_pause();
  for (TaskId task = first; task < end; ++task) {
    if (const double date_s = fixed_.earliest_submission_s(task); date_s > 0 && origin_s + date_s > now_s())
      starpu_sleep(static_cast<float>(std::max(0.0, origin_s + date_s - now_s())));
    if (graph_.is_communication(task)) {
      deliver(task);
    } else {
      submit(task, linked_[task] != nullptr ? linked_[task] : make_task(task));
    }
    for (; next_gate_ < fixed_.vertex_count() && fixed_.gate(next_gate_).submitted_before <= task + 1; ++next_gate_) {
      const Gate& gate = fixed_.gate(next_gate_);
      if (gate.kind == Gate::Kind::write_back) pass_hint(gate.data, last_users_[gate.data] > task);
    }
    for (const Access access : fixed_.accesses(task)) {
      if (last_users_[access.data] == task) end_use(access);
    }
  }
  if (fixed_.submits_before_start()) starpu_resume();
}

void Replay::warm_up() {
  linked_ = link_tasks();
  last_users_.resize(fixed_.data_count());
  is_written_.resize(fixed_.data_count());
  for (TaskId task = 0; task < fixed_.task_count(); ++task) {
    for (const Access access : fixed_.accesses(task)) {
      last_users_[access.data] = task;
      if (access.mode != AccessMode::read) is_written_[access.data] = true;
    }
  }
  next_gate_ = static_cast<VertexId>(fixed_.task_count());
  if (fixed_.first_counted_task() == 0) return;
  start_s_ = clock_s_();
  submit_range(0, fixed_.first_counted_task(), 0);
  wait_for_all();
}

double Replay::submit_counted_tasks() {
  const double origin_s = start_s_ < 0 ? 0 : data_.start_clock();
  if (start_s_ < 0) start_s_ = clock_s_();
  submit_range(fixed_.first_counted_task(), static_cast<TaskId>(fixed_.task_count()), origin_s);
  return origin_s;
}

// Acquiring for a write would wait for transfers under way, and StarPU crashes doing that without a node. A
// temporary has no transfers left by now, and no value to read.
void Replay::wait_for_all() {
  constexpr float kPollS = 1e-5;
  starpu_task_wait_for_all();
  while (awaited_deliveries_ > 0) starpu_sleep(kPollS);
  for (const DataId data : std::exchange(unread_reductions_, {})) {
    starpu_data_acquire_on_node(data_.handle(data), STARPU_ACQUIRE_NO_NODE,
                                graph_.is_temporary(data) ? STARPU_W : STARPU_R);
    starpu_data_release_on_node(data_.handle(data), STARPU_ACQUIRE_NO_NODE);
  }
}

}  // namespace dagcast::starpu
