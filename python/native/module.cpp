// dagcast._native: the whole program, with Python classes among its policies. Only dagcast/_host.py imports it, in a
// process of its own.

#include "cli/command_line.hpp"
#include "native/functions.hpp"
#include "native/runtime.hpp"
#include "schedulers/plugin.hpp"
#include "sim/hosting/plugins.hpp"

namespace dagcast::python {
namespace {

Object helper(const char* name) { return Object::import("dagcast._in_run", name); }

/// Turns an exception of Python's into a SimulationError, with the text that Python would print for it.
template <class Action>
auto guarded(const Action& action) {
  try {
    return action();
  } catch (const PythonError&) {
    PyObject* type = nullptr;
    PyObject* error = nullptr;
    PyObject* frames = nullptr;
    PyErr_Fetch(&type, &error, &frames);
    PyErr_NormalizeException(&type, &error, &frames);
    const std::string text = to_text(helper("describe")(Object::borrow(error), Object::borrow(frames)));
    for (PyObject* part : {type, error, frames}) Py_XDECREF(part);
    throw SimulationError(text);
  }
}

/// One run's object of a policy's class.
class Instance {
 public:
  template <class Host>
  Instance(const Object& make, Host& host, std::uint64_t seed)
      : object_(guarded([&] {
          helper("seed_generators")(seed);
          return make(wrap(host));
        })) {}
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() {
    try {
      guarded([] { helper("flush_files")(); });
    } catch (const std::exception& error) {
      std::fputs(error.what(), stderr);
    }
  }

  template <class... Arguments>
  Object call(const char* method, const Arguments&... arguments) const {
    return guarded([&] { return object_.attribute(method)(arguments...); });
  }

 private:
  Object object_;
};

[[noreturn]] void refuse_answer(PyObject* answer, std::string_view wanted) {
  throw SimulationError(
      fmt::format("it returned {:.80}, not {}", guarded([&] { return describe_value(answer); }), wanted));
}

// The `part` may be the whole answer. Python's True would pass for 1.
std::uint32_t as_id(PyObject* part, const Object& answer, std::string_view wanted) {
  const std::optional<std::uint32_t> id = to_number<std::uint32_t>(part);
  if (!id || *id == kNoId || PyBool_Check(part)) refuse_answer(answer.get(), wanted);
  return *id;
}

bool as_bool(const Object& answer) {
  const std::optional<bool> truth = to_number<bool>(answer.get());
  if (!truth) refuse_answer(answer.get(), "True, False or None");
  return *truth;
}

class PythonScheduler final : public Scheduler {
 public:
  PythonScheduler(const Object& make, Runtime& runtime) : policy_(make, runtime, runtime.seed()) {}

  void push(TaskId task, std::optional<WorkerId> releaser) override { policy_.call("push", task, releaser); }
  std::optional<Assignment> pop(WorkerId worker) override {
    constexpr std::string_view kWanted = "a task, (task, implementation), (task, implementation, width) or None";
    const Object answer = policy_.call("pop", worker);
    if (answer.is_none()) return std::nullopt;
    const Py_ssize_t length = PyTuple_Check(answer.get()) ? PyTuple_Size(answer.get()) : 0;
    if (length != 2 && length != 3) return Assignment{as_id(answer.get(), answer, kWanted)};
    const auto part = [&](Py_ssize_t index) { return as_id(PyTuple_GetItem(answer.get(), index), answer, kWanted); };
    return Assignment{part(0), part(1), length == 3 ? part(2) : 1};
  }
  void started(TaskId task, WorkerId worker) override { policy_.call("started", task, worker); }
  void finished(TaskId task, WorkerId worker) override { policy_.call("finished", task, worker); }
  void cancelled(TaskId task) override { policy_.call("cancelled", task); }
  void concluded(TaskId task) override { policy_.call("concluded", task); }
  void alarm() override { policy_.call("alarm"); }
  std::optional<bool> unfolds(TaskId task) override {
    const Object answer = policy_.call("unfolds", task);
    return answer.is_none() ? std::nullopt : std::optional(as_bool(answer));
  }
  bool takes_ranked_tasks() const override { return as_bool(policy_.call("_takes_ranked_tasks")); }
  bool watches_copies() const override { return as_bool(policy_.call("_watches_copies")); }
  void copy_changed(DataId data, NodeId node) override { policy_.call("copy_changed", data, node); }
  void revoke_plans(DataId data, NodeId node) override { policy_.call("revoke_plans", data, node); }

 private:
  Instance policy_;
};

class PythonEviction final : public CandidateEviction {
 public:
  PythonEviction(const Object& make, const MemoryView& view)
      : CandidateEviction(view), policy_(make, view, view.runtime().seed()) {}

  DataId choose(const Shortage& shortage, std::span<const DataId> candidates) override {
    const Object answer = policy_.call("choose", wrap(shortage), candidates);
    return as_id(answer.get(), answer, "one of the candidates");
  }
  void touched(DataId data, NodeId node) override {
    CandidateEviction::touched(data, node);
    policy_.call("touched", data, node);
  }
  void wont_use(DataId data, NodeId node) override { policy_.call("wont_use", data, node); }
  void task_planned(TaskId task, NodeId node, std::int64_t order) override {
    policy_.call("task_planned", task, node, order);
  }
  void task_unplanned(TaskId task) override { policy_.call("task_unplanned", task); }
  void task_committed(TaskId task, NodeId node) override { policy_.call("task_committed", task, node); }
  void task_finished(TaskId task) override { policy_.call("task_finished", task); }

 private:
  Instance policy_;
};

std::vector<Object> items_of(const Object& sequence) {
  std::vector<Object> items;
  for (Py_ssize_t index = 0; index < PySequence_Size(sequence.get()); ++index)
    items.emplace_back(PySequence_GetItem(sequence.get(), index));
  return items;
}

/// Each is a list of (name, class).
void add_policies(const Object& schedulers, const Object& evictions) {
  Plugin plugin;
  for (const Object& entry : items_of(schedulers)) {
    const std::vector<Object> parts = items_of(entry);
    plugin.schedulers.push_back(
        {to_text(parts.at(0)), "a Python class", {}, [make = parts.at(1)](Runtime& runtime, const Options&) {
           return std::make_unique<PythonScheduler>(make, runtime);
         }});
    plugin.schedulers.back().usual_eviction = to_text(helper("usual_eviction")(parts.at(1)));
  }
  for (const Object& entry : items_of(evictions)) {
    const std::vector<Object> parts = items_of(entry);
    plugin.evictions.push_back(
        {to_text(parts.at(0)), "a Python class", {}, [make = parts.at(1)](const MemoryView& memory, const Options&) {
           return std::make_unique<PythonEviction>(make, memory);
         }});
  }
  adopt_plugin(plugin, "");
}

int run_arguments(const Object& list) {
  std::vector<std::string> arguments;
  for (const Object& argument : items_of(list)) arguments.push_back(to_text(argument));
  return run_command_line(arguments);
}

Object make_module() {
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "_native", nullptr, -1};
  Object module(PyModule_Create(&definition));
  Functions functions;
  functions.add("add_policies", {"schedulers", "evictions"}, std::function<void(Object, Object)>(add_policies));
  functions.add("run_command_line", {"arguments"}, std::function<int(Object)>(run_arguments));
  module.attribute("__dict__").attribute("update")(functions.members());
  return module;
}

}  // namespace
}  // namespace dagcast::python

// NOLINTNEXTLINE: Python fixes the name
PyMODINIT_FUNC PyInit__native() {
  try {
    return dagcast::python::make_module().release();
  } catch (const dagcast::python::PythonError&) {
    return nullptr;
  }
}
