// A WfCommons workflow instance. From 1.5 the schema keeps a task's specification and its execution apart; up to 1.4
// they are one entry. Up to 1.3 the schema speaks of KB, but every published instance has its sizes in bytes.

#include <nlohmann/json.hpp>
#include <set>

#include "core/graph/graph_builder.hpp"
#include "core/io/files.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "importers/importer.hpp"
#include "importers/nesting.hpp"
#include "importers/task_order.hpp"

namespace dagcast {
namespace {

using Json = nlohmann::json;
using Sizes = std::map<std::string, Bytes>;
/// Of one file, by writer; kNoId for the file as it was before.
using Versions = std::map<TaskId, DataId>;

struct WorkflowTask {
  std::string name;
  std::string program;
  double time_s = 0;
  double cores = 1;
  double priority = 0;
  std::vector<std::string> parents;
  std::vector<std::string> children;
  Sizes inputs;
  Sizes outputs;
};

struct Workflow {
  std::vector<WorkflowTask> tasks;
  std::map<std::string, TaskId> ids;
  std::optional<double> makespan_s;
  std::size_t machines = 0;
  double cores = 0;
};

const Json& require(const Json& object, const char* key) {
  if (!object.is_object() || !object.contains(key)) reject("'{}' is missing", key);
  return object.at(key);
}

const Json& list_at(const Json& object, const char* key) {
  static const Json kNone = Json::array();
  if (!object.contains(key) || object.at(key).is_null()) return kNone;
  if (!object.at(key).is_array()) reject("'{}' is not a list", key);
  return object.at(key);
}

double amount(const Json& object, const char* key) {
  const Json& value = require(object, key);
  if (!value.is_number() || value < 0 || value.get<double>() > static_cast<double>(kMaxBytes))
    reject("'{}' is {}, where a number from 0 up is expected", key, quote(value.dump()));
  return value.get<double>();
}

// Gives the library's complaints a place too.
template <class Action>
auto within(const std::string& place, Action action) {
  try {
    return action();
  } catch (const InputError& error) {
    reject("{}: {}", place, error.what());
  } catch (const Json::exception& error) {
    const std::string_view text = error.what();
    reject("{}: {}", place, printable(text.substr(text.find("] ") + 2, 200)));
  }
}

void read_execution(const Json& entry, const char* time_key, WorkflowTask& task) {
  task.time_s = amount(entry, time_key);
  for (const char* key : {"coreCount", "cores"})
    task.cores = entry.contains(key) && !entry[key].is_null() ? amount(entry, key) : task.cores;
  if (entry.contains("priority") && entry["priority"].is_number()) task.priority = entry["priority"];
  const Json::json_pointer program("/command/program");
  if (entry.contains(program) && entry.at(program).is_string())
    task.program = entry.at(program).get<std::string>().substr(0, 80);
}

WorkflowTask& add_task(Workflow& workflow, const Json& entry, const char* key) {
  const auto id = static_cast<TaskId>(workflow.tasks.size());
  const std::string name = require(entry, key);
  if (!workflow.ids.emplace(name, id).second) reject("an earlier task has this {} too", key);
  return workflow.tasks.emplace_back(
      WorkflowTask{.name = name, .parents = list_at(entry, "parents"), .children = list_at(entry, "children")});
}

std::string place_of(const Json& entry) {
  for (const char* key : {"name", "id"}) {
    if (entry.contains(key) && entry[key].is_string()) return "task " + quote(entry[key].get<std::string>());
  }
  return "a task";
}

void read_machines(const Json& run, const char* makespan_key, Workflow& workflow) {
  if (run.contains(makespan_key) && !run[makespan_key].is_null()) workflow.makespan_s = amount(run, makespan_key);
  for (const Json& machine : list_at(run, "machines")) {
    const Json cpu = machine.value("cpu", Json::object());
    ++workflow.machines;
    workflow.cores += cpu.contains("coreCount") ? amount(cpu, "coreCount")
                      : cpu.contains("count")   ? amount(cpu, "count")
                                                : 1;
  }
}

Workflow read_split_form(const Json& root) {
  Workflow workflow;
  const Json& specification = require(root, "specification");
  Sizes sizes;
  for (const Json& file : list_at(specification, "files")) {
    const std::string id = require(file, "id");
    sizes[id] = within("file " + quote(id), [&] { return static_cast<Bytes>(amount(file, "sizeInBytes")); });
  }
  for (const Json& entry : list_at(specification, "tasks")) {
    within(place_of(entry), [&] {
      WorkflowTask& task = add_task(workflow, entry, "id");
      task.time_s = -1;
      for (const auto& [key, files] :
           {std::pair("inputFiles", &task.inputs), std::pair("outputFiles", &task.outputs)}) {
        for (const std::string id : list_at(entry, key)) {
          if (!sizes.contains(id)) reject("its file {} is not among the workflow's files", quote(id));
          (*files)[id] = sizes.at(id);
        }
      }
    });
  }
  if (!root.contains("execution")) reject("it has no 'execution', so its tasks have no times");
  for (const Json& entry : list_at(root["execution"], "tasks")) {
    within(place_of(entry), [&] {
      const auto id = workflow.ids.find(require(entry, "id"));
      if (id == workflow.ids.end()) reject("it was executed, but is not in the specification");
      read_execution(entry, "runtimeInSeconds", workflow.tasks[id->second]);
    });
  }
  for (const WorkflowTask& task : workflow.tasks) {
    if (task.time_s < 0) reject("task {} is not in the execution, so it has no time", quote(task.name));
  }
  read_machines(root["execution"], "makespanInSeconds", workflow);
  return workflow;
}

Workflow read_joint_form(const Json& root, bool has_si_keys) {
  Workflow workflow;
  const Json& entries = list_at(root, root.contains("jobs") ? "jobs" : "tasks");
  for (const Json& entry : entries) {
    within(place_of(entry), [&] {
      WorkflowTask& task = add_task(workflow, entry, "name");
      read_execution(entry, has_si_keys ? "runtimeInSeconds" : "runtime", task);
      for (const Json& file : list_at(entry, "files")) {
        const std::string link = require(file, "link");
        if (link != "input" && link != "output") reject("{}", unknown_name("link", link, {"input", "output"}));
        const std::string name = file.value("path", "") + require(file, "name").get<std::string>();
        (link == "input" ? task.inputs : task.outputs)[name] =
            static_cast<Bytes>(has_si_keys ? amount(file, "sizeInBytes") : amount(file, "size"));
      }
    });
  }
  // Some writers name parents by id.
  for (TaskId id = 0; id < entries.size(); ++id) {
    if (entries[id].contains("id") && entries[id]["id"].is_string()) workflow.ids.emplace(entries[id]["id"], id);
  }
  read_machines(root, has_si_keys ? "makespanInSeconds" : "makespan", workflow);
  return workflow;
}

std::vector<std::vector<TaskId>> parents_of(const Workflow& workflow) {
  std::vector<std::set<TaskId>> parents(workflow.tasks.size());
  for (TaskId id = 0; id < workflow.tasks.size(); ++id) {
    const auto find = [&](const std::string& name) {
      if (!workflow.ids.contains(name))
        reject("task {} is linked to {}, which does not exist", quote(workflow.tasks[id].name), quote(name));
      return workflow.ids.at(name);
    };
    for (const std::string& name : workflow.tasks[id].parents) parents[id].insert(find(name));
    for (const std::string& name : workflow.tasks[id].children) parents[find(name)].insert(id);
  }
  std::vector<std::vector<TaskId>> lists;
  for (const std::set<TaskId>& own : parents) lists.emplace_back(own.begin(), own.end());
  return lists;
}

// Either list may be long, so this goes through the shorter.
Versions::const_iterator first_version_by(const std::vector<TaskId>& writers, const Versions& known) {
  if (known.size() < writers.size())
    return std::ranges::find_if(
        known, [&](const auto& version) { return std::ranges::binary_search(writers, version.first); });
  const auto writer = std::ranges::find_if(writers, [&](TaskId task) { return known.contains(task); });
  return writer == writers.end() ? known.end() : known.find(*writer);
}

// Each writing of a file is a datum of its own, since unrelated tasks may use one name, as for a log.
Bytes add_tasks(const Workflow& workflow, GraphBuilder& builder) {
  const std::vector<std::vector<TaskId>> parents = parents_of(workflow);
  std::vector<TaskId> ids(parents.size());
  std::map<std::string, Versions> versions;
  Bytes total_bytes = 0;
  for (const TaskId index : submission_order(parents, [&](TaskId task) { return workflow.tasks[task].name; })) {
    const WorkflowTask& task = workflow.tasks[index];
    const auto add_version = [&](const std::string& name, Bytes bytes, TaskId writer) {
      total_bytes += bytes;
      return versions[name][writer] = builder.add_datum({bytes, builder.label(name)});
    };
    std::vector<Access> accesses;
    for (const auto& [name, bytes] : task.inputs) {
      const Versions& known = versions[name];
      const auto by_parent = first_version_by(parents[index], known);
      if (by_parent != known.end() || known.size() == 1 || known.contains(kNoId)) {
        accesses.push_back({(by_parent != known.end() ? *by_parent : *known.rbegin()).second, AccessMode::read});
      } else {
        accesses.push_back({add_version(name, bytes, kNoId), AccessMode::read});
      }
    }
    for (const auto& [name, bytes] : task.outputs)
      accesses.push_back({add_version(name, bytes, index), AccessMode::write});
    const OperationId operation = builder.operation({.kernel = task.program, .times = {{"cpu", task.time_s}}});
    ids[index] = builder.add_task(
        {operation, static_cast<std::int32_t>(std::clamp<double>(task.priority, -INT32_MAX, INT32_MAX)),
         builder.label(task.name)},
        accesses);
    for (const TaskId parent : parents[index]) builder.add_dependency(ids[parent], ids[index]);
  }
  return total_bytes;
}

Imported convert(const Json& document) {
  const Json& stated = require(document, "schemaVersion");
  const std::string version = stated.is_string() ? stated.get<std::string>() : stated.dump();
  if (version.size() != 3 || version < "1.0" || version > "1.6")
    reject("this looks like WfFormat {}, but this release reads 1.0 to 1.6", quote(version));
  const Json& root = require(document, "workflow");
  const Workflow workflow = version >= "1.5" ? read_split_form(root) : read_joint_form(root, version == "1.4");
  if (std::ranges::none_of(workflow.tasks, [](const WorkflowTask& task) { return task.time_s > 0; }))
    reject("it has no task with a time above 0");

  GraphBuilder builder;
  const Bytes total_bytes = add_tasks(workflow, builder);
  Imported report;
  report.found = {fmt::format("WfFormat {}: {} tasks, and files of {} bytes in all ({})", version,
                              workflow.tasks.size(), total_bytes, format_bytes(total_bytes))};
  report.assumed = {
      "each task takes its recorded time on any worker of the group cpu, and that time holds its reading and writing"};
  if (version < "1.4")
    report.assumed.emplace_back("sizes are in bytes, as in all the published instances of this schema");
  if (workflow.cores >= 1) {
    builder.set_recording({workflow.makespan_s.value_or(0),
                           {{"cpu", static_cast<std::uint32_t>(std::min<double>(workflow.cores, INT32_MAX))}}});
    report.found.push_back(
        fmt::format("{} machines with {} cores", workflow.machines, workflow.cores) +
        (workflow.makespan_s > 0 ? ", and a makespan of " + format_seconds(*workflow.makespan_s) : ""));
    if (workflow.makespan_s > 0)
      builder.warn("the recorded makespan holds the workflow system's own delays, which the simulation leaves out");
  } else {
    const auto workers = static_cast<std::uint32_t>(std::min<std::size_t>(workflow.tasks.size(), kMaxWorkers));
    builder.set_recording({0, {{"cpu", workers}}});
    builder.warn(fmt::format("the file records no machines, so without a --platform it runs on {} workers", workers));
  }
  if (const auto wide = std::ranges::count_if(workflow.tasks, [](const WorkflowTask& task) { return task.cores > 1; }))
    builder.warn(fmt::format(
        "{} tasks used several cores, but each takes one worker here, so more can run at once than did", wide));
  report.graph = std::move(builder).build();
  return report;
}

Imported read(const std::string& path, const Options& /*options*/) {
  const std::string text = read_file(path);
  refuse_deep_brackets(text, path);
  return within(path, [&] { return convert(Json::parse(text)); });
}

bool recognises(const std::string& /*path*/, std::string_view head) {
  return head.starts_with('{') && has_text(head, "\"workflow\"") &&
         (has_text(head, "\"schemaVersion\"") || !has_text(head, "\"format\""));
}

}  // namespace

ImporterInfo wfformat_importer() { return {"wfformat", "a WfCommons workflow instance", {}, recognises, read}; }

}  // namespace dagcast
