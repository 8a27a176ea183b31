// dagcast._native: the whole program, with Python classes among its policies. Only dagcast/_host.py imports it, in a
// process of its own.

#include "cli/command_line.hpp"
#include "native/bindings.hpp"
#include "schedulers/plugin.hpp"
#include "sim/plugins/plugins.hpp"

namespace dagcast::python {
namespace {

/// An exception becomes the text that Python would print for it.
template <class... Arguments>
py::object call(const py::object& function, const Arguments&... arguments) {
  try {
    return function(arguments...);
  } catch (py::error_already_set& error) {
    const py::object describe = py::module_::import("dagcast._policy_transfer").attr("describe");
    throw SimulationError(describe(error.value(), error.trace() ? error.trace() : py::none()).cast<std::string>());
  }
}

template <class Answer>
Answer as(const py::object& answer, std::string_view wanted) {
  try {
    // Python's True would pass for 1.
    if (!py::isinstance<py::bool_>(answer)) return answer.cast<Answer>();
  } catch (const py::cast_error&) {  // NOLINT(bugprone-empty-catch)
  }
  throw SimulationError(fmt::format("it returned {:.80}, not {}", py::repr(answer).cast<std::string>(), wanted));
}

class PythonScheduler final : public Scheduler {
 public:
  PythonScheduler(const py::object& make, Runtime& runtime) {
    // Forked runs would otherwise all draw the same numbers, and no two calls would.
    py::module_::import("random").attr("seed")(runtime.random().branch(0).next());
    policy_ = call(make, &runtime);
  }

  void push(TaskId task, std::optional<WorkerId> releaser) override { call(policy_.attr("push"), task, releaser); }
  std::optional<Assignment> pop(WorkerId worker) override {
    constexpr std::string_view kWanted = "a task, a pair of a task and an implementation, or None";
    const py::object answer = call(policy_.attr("pop"), worker);
    if (answer.is_none()) return std::nullopt;
    if (!py::isinstance<py::tuple>(answer)) return Assignment{as<TaskId>(answer, kWanted)};
    const auto [task, implementation] = as<std::pair<TaskId, Implementation>>(answer, kWanted);
    return Assignment{task, implementation};
  }
  void started(TaskId task, WorkerId worker) override { call(policy_.attr("started"), task, worker); }
  void finished(TaskId task, WorkerId worker) override { call(policy_.attr("finished"), task, worker); }
  void cancelled(TaskId task) override { call(policy_.attr("cancelled"), task); }
  std::optional<bool> unfolds(TaskId task) override {
    return call(policy_.attr("unfolds"), task).cast<std::optional<bool>>();
  }
  bool watches_copies() const override { return call(policy_.attr("_watches_copies")).cast<bool>(); }
  void copy_changed(DataId data, NodeId node) override { call(policy_.attr("copy_changed"), data, node); }
  void revoke_plans(DataId data, NodeId node) override { call(policy_.attr("revoke_plans"), data, node); }

 private:
  py::object policy_;
};

class PythonEviction final : public CandidateEviction {
 public:
  PythonEviction(const py::object& make, const MemoryView& view)
      : CandidateEviction(view), policy_(call(make, &view)) {}

  DataId choose(const Shortage& shortage, std::span<const DataId> candidates) override {
    return as<DataId>(
        call(policy_.attr("choose"), py::cast(Shortage(shortage)), std::vector(candidates.begin(), candidates.end())),
        "one of the candidates");
  }
  void touched(DataId data, NodeId node) override {
    CandidateEviction::touched(data, node);
    call(policy_.attr("touched"), data, node);
  }
  void wont_use(DataId data, NodeId node) override { call(policy_.attr("wont_use"), data, node); }
  void task_planned(TaskId task, NodeId node, std::int64_t order) override {
    call(policy_.attr("task_planned"), task, node, order);
  }
  void task_unplanned(TaskId task) override { call(policy_.attr("task_unplanned"), task); }
  void task_committed(TaskId task, NodeId node) override { call(policy_.attr("task_committed"), task, node); }
  void task_finished(TaskId task) override { call(policy_.attr("task_finished"), task); }

 private:
  py::object policy_;
};

using Classes = std::vector<std::pair<std::string, py::object>>;

void add_policies(const Classes& schedulers, const Classes& evictions) {
  Plugin plugin;
  for (const auto& entry : schedulers) {
    plugin.schedulers.push_back(
        {entry.first, "a Python class", {}, [make = entry.second](Runtime& runtime, const Options&) {
           return std::make_unique<PythonScheduler>(make, runtime);
         }});
  }
  for (const auto& entry : evictions) {
    plugin.evictions.push_back(
        {entry.first, "a Python class", {}, [make = entry.second](const MemoryView& memory, const Options&) {
           return std::make_unique<PythonEviction>(make, memory);
         }});
  }
  adopt_plugin(plugin, "");
}

}  // namespace
}  // namespace dagcast::python

// NOLINTNEXTLINE
PYBIND11_MODULE(_native, module) {
  dagcast::python::bind_runtime(module);
  module.def("add_policies", dagcast::python::add_policies);
  module.def("run_command_line", dagcast::run_command_line);
}
