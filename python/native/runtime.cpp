#include "native/runtime.hpp"

#include "native/functions.hpp"
#include "workloads/files/graph_file.hpp"

namespace dagcast::python {
namespace {

// Never freed, since the interpreter may have gone by then.
const Object& record_type(const char* name) { return *new Object(Object::import("dagcast._in_run", name)); }

}  // namespace

template <>
struct Conversion<Access> {
  static Object to_python(const Access& access) {
    static const Object& type = record_type("Access");
    return type(access.data, kAccessKeys.at(static_cast<int>(access.mode)), access.needs_value());
  }
};

template <>
struct Conversion<CopyStatus> {
  static Object to_python(const CopyStatus& copy) {
    static const Object& type = record_type("CopyStatus");
    return type(copy.valid, copy.allocated, copy.loading, copy.requested);
  }
};

namespace {

using MaybeImplementation = std::optional<Implementation>;
using MaybePriority = std::optional<std::int32_t>;

/// The methods of one C++ object.
template <class Host>
class Methods : public Functions {
 public:
  explicit Methods(Host& host) : host_(&host) {}

  template <class Class, class Result, class... Parameters>
  void method(const char* name, const std::array<const char*, sizeof...(Parameters)>& parameters,
              Result (Class::*member)(Parameters...) const) {
    add(name, parameters,
        std::function([host = host_, member](Parameters... values) { return (host->*member)(values...); }));
  }
  template <class Class, class... Parameters>
  void method(const char* name, const std::array<const char*, sizeof...(Parameters)>& parameters,
              void (Class::*member)(Parameters...)) {
    add(name, parameters, std::function([host = host_, member](Parameters... values) { (host->*member)(values...); }));
  }

 private:
  Host* host_;
};

const Worker& worker_of(const RuntimeView& view, WorkerId worker) {
  if (worker >= view.machine().workers().size()) throw std::out_of_range(fmt::format("there is no worker {}", worker));
  return view.machine().workers()[worker];
}

template <class Host>
void add_tasks(Methods<Host>& methods, const RuntimeView& view) {
  using View = RuntimeView;
  methods.method("task_count", {}, &View::task_count);
  methods.method("task_name", {"task"}, &View::task_name);
  methods.method("priority", {"task"}, &View::priority);
  methods.method("accesses", {"task"}, &View::accesses);
  methods.method("predecessors", {"task"}, &View::predecessors);
  methods.method("successors", {"task"}, &View::successors);
  methods.method("kernel", {"task"}, &View::kernel);
  methods.method("step", {"task"}, &View::step);
  methods.method("microbatch", {"task"}, &View::microbatch);
  methods.method("layer", {"task"}, &View::layer);
  methods.method("ranked_worker", {"task"}, &View::ranked_worker);
  methods.add("can_run", {"task", "worker"}, std::function([&view](TaskId task, WorkerId worker) {
                return contains(view.eligible_groups(task), worker_of(view, worker).group);
              }));
  methods.method("implementation_count", {"task", "worker"}, &View::implementation_count);
  methods.add("duration_s", {"task", "worker", "implementation"},
              std::function([&view](TaskId task, WorkerId worker, MaybeImplementation way) {
                return view.duration_s(task, worker, way.value_or(0));
              }));
  methods.method("max_width", {"task", "worker"}, &View::max_width);
  methods.method("wide_duration_s", {"task", "worker", "width"}, &View::wide_duration_s);
  methods.add("energy_j", {"task", "worker", "implementation"},
              std::function([&view](TaskId task, WorkerId worker, MaybeImplementation way) {
                return view.energy_j(task, worker, way.value_or(0));
              }));
}

template <class Host>
void add_data(Methods<Host>& methods, const RuntimeView& view) {
  using View = RuntimeView;
  methods.method("data_count", {}, &View::data_count);
  methods.method("size_bytes", {"data"}, &View::size_bytes);
  methods.method("merge_s", {"data", "worker"}, &View::merge_s);
  methods.add("role", {"data"},
              std::function([&view](DataId data) { return kTensorKindNames.at(static_cast<int>(view.role(data))); }));
  methods.add("next_uses", {"data", "most"}, std::function([&view](DataId data, std::optional<std::size_t> most) {
                return view.next_uses(data, most.value_or(SIZE_MAX));
              }));
  methods.method("origin", {"data"}, &View::origin);
  methods.method("private_copy", {"data", "worker"}, &View::private_copy);
  methods.method("status", {"data", "node"}, &View::status);
  methods.method("transfer_s", {"data", "node"}, &View::transfer_s);
}

template <class Host>
Methods<Host> view_methods(Host& host) {
  using View = RuntimeView;
  const View& view = host;
  Methods<Host> methods(host);
  add_tasks(methods, view);
  add_data(methods, view);
  methods.method("now_s", {}, &View::now_s);
  methods.method("seed", {}, &View::seed);
  methods.add("worker_name", {"worker"},
              std::function([&view](WorkerId worker) { return worker_of(view, worker).name; }));
  methods.add(
      "worker_kind", {"worker"}, std::function([&view](WorkerId worker) {
        return kDeviceKindNames.at(static_cast<int>(view.machine().groups()[worker_of(view, worker).group].kind));
      }));
  methods.add("node_of", {"worker"}, std::function([&view](WorkerId worker) { return worker_of(view, worker).node; }));
  methods.add("node_count", {}, std::function([&view] { return view.machine().nodes().size(); }));
  methods.method("free_bytes", {"node"}, &View::free_bytes);
  methods.method("capacity_bytes", {"node"}, &View::capacity_bytes);
  methods.method("queued_bytes", {"source", "target"}, &View::queued_bytes);
  methods.method("bandwidth_bytes_per_s", {"source", "target"}, &View::bandwidth_bytes_per_s);
  return methods;
}

}  // namespace

Object wrap(Runtime& runtime) {
  Methods<Runtime> methods = view_methods(runtime);
  methods.method("workers", {}, &Runtime::workers);
  methods.add("random", {}, std::function([&runtime] { return runtime.random().uniform(); }));
  methods.method("wake", {"worker"}, &Runtime::wake);
  methods.method("prefetch", {"task", "worker"}, &Runtime::prefetch);
  methods.method("plan", {"task", "worker", "order"}, &Runtime::plan);
  methods.method("unplan", {"task"}, &Runtime::unplan);
  methods.add("load", {"data", "node", "priority"},
              std::function([&runtime](DataId data, NodeId node, MaybePriority priority) {
                runtime.load(data, node, priority.value_or(0));
              }));
  methods.add("write_back", {"data", "priority"}, std::function([&runtime](DataId data, MaybePriority priority) {
                runtime.write_back(data, priority.value_or(0));
              }));
  methods.add("drop", {"data", "node", "priority"},
              std::function([&runtime](DataId data, NodeId node, MaybePriority priority) {
                runtime.drop(data, node, priority.value_or(0));
              }));
  methods.add("protect", {"data", "node", "is_protected"},
              std::function([&runtime](DataId data, NodeId node, std::optional<bool> is_protected) {
                runtime.protect(data, node, is_protected.value_or(true));
              }));
  methods.method("count_steps", {"steps", "lock"}, &Runtime::count_steps);
  methods.method("call_at", {"date_s"}, &Runtime::call_at);
  return methods.as_object("Runtime");
}

Object wrap(const MemoryView& memory) {
  Methods<const MemoryView> methods(memory);
  methods.set("runtime", view_methods(memory.runtime()).as_object("RuntimeView"));
  methods.method("is_only_copy", {"data", "node"}, &MemoryView::is_only_copy);
  methods.method("origin", {"data"}, &MemoryView::origin);
  return methods.as_object("Memory");
}

Object wrap(const Shortage& shortage) {
  static const Object& type = record_type("Shortage");
  return type(shortage.node, shortage.wanted_bytes, shortage.chosen_bytes, shortage.is_prefetch);
}

}  // namespace dagcast::python
