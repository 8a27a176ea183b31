#include "workloads/graph_file.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <unordered_map>

#include "core/graph_builder.hpp"
#include "core/kernel_fields.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {
namespace {

constexpr std::uint32_t kAmbiguous = kNoId;

class NameTable {
 public:
  explicit NameTable(std::string_view what) : what_(what) {}

  bool add(const std::string& name, std::uint32_t id) { return ids_.try_emplace(name, id).second; }
  void mark_ambiguous(const std::string& name) { ids_[name] = kAmbiguous; }

  std::uint32_t find(const Field& name) const {
    const auto found = ids_.find(name.text());
    if (found == ids_.end()) {
      std::vector<std::string> known;
      for (const auto& entry : ids_) known.push_back(entry.first);
      std::ranges::sort(known);
      name.fail(unknown_name(what_, name.text(), known));
    }
    if (found->second == kAmbiguous) name.fail(fmt::format("several tasks are called {}", quote(name.text())));
    return found->second;
  }

 private:
  std::string_view what_;
  std::unordered_map<std::string, std::uint32_t> ids_;
};

std::vector<GroupTime> read_times(const Field& field) {
  if (!field.is_map() || field.entries().empty()) field.fail("give a time for each group, as in {cpu: 20ms, gpu: 1ms}");
  std::vector<GroupTime> times;
  for (const Field& entry : field.entries()) {
    if (entry.items().empty()) entry.fail("give a time, or one for each implementation");
    for (const Field& time : entry.items()) times.push_back({entry.key(), time.parse(parse_seconds)});
  }
  return times;
}

std::uint32_t read_index(const Field& field) { return static_cast<std::uint32_t>(field.integer(0, INT32_MAX)); }

Home read_home(const Field& datum) {
  if (!datum.find("tile")) return {Home::Kind::node, read_index(datum.require("owner"))};
  if (datum.find("owner")) datum.fail("give 'owner' or 'tile', not both");
  const std::vector<Field> indices = datum.require("tile").items();
  if (indices.empty() || indices.size() > 2)
    datum.require("tile").fail("give its row, or its row and column as in [2, 0]");
  return {Home::Kind::tile, read_index(indices[0]), indices.size() > 1 ? read_index(indices[1]) : 0};
}

Recording read_recording(const Field& field) {
  field.allow_keys({"time", "workers"});
  Recording recording{field.require("time").parse(parse_seconds)};
  for (const Field& group : field.require("workers").entries())
    recording.workers.emplace_back(group.key(), group.integer(1, INT32_MAX));
  return recording;
}

TensorKind parse_tensor_kind(std::string_view text) {
  const auto* const name = std::ranges::find(kTensorKindNames, text);
  if (name == kTensorKindNames.end())
    throw InputError(unknown_name("kind of tensor", text, {kTensorKindNames.begin(), kTensorKindNames.end()}));
  return static_cast<TensorKind>(name - kTensorKindNames.begin());
}

TrainingRun read_training_run(const Field& field) {
  field.allow_keys({"steps", "samples", "tokens_per_sample", "model_flops", "precision", "run_steps", "run_samples"});
  const auto count = [&](std::string_view key, std::int64_t least) {
    const auto given = field.find(key);
    return static_cast<std::uint64_t>(given ? given->integer(least, INT64_MAX) : least);
  };
  const std::int64_t steps = field.require("steps").integer(1, INT64_MAX);
  const std::int64_t samples = field.require("samples").integer(1, INT64_MAX);
  if (field.find("run_steps").has_value() != field.find("run_samples").has_value())
    field.fail("give both 'run_steps' and 'run_samples', or neither");
  TrainingRun run{.steps = static_cast<std::uint64_t>(steps),
                  .samples = static_cast<std::uint64_t>(samples),
                  .tokens_per_sample = count("tokens_per_sample", 0),
                  .run_steps = count("run_steps", steps),
                  .run_samples = count("run_samples", samples)};
  field.read("model_flops", run.model_flops, parse_number);
  if (run.model_flops < 0) field.require("model_flops").fail("it cannot be negative");
  field.read("precision", run.precision, parse_precision);
  return run;
}

class GraphReader {
 public:
  TaskGraph read(const Field& root) && {
    root.allow_keys({"format", "name", "description", "submit_before_start", "parameters", "recorded", "warnings",
                     "data", "tasks", "tiles_per_block", "unfoldings", "warmup_tasks", "in_flight", "ranks_keep_order",
                     "training"});
    if (const auto tiles = root.find("tiles_per_block"))
      builder_.annotations().tiles_per_block = tiles->integer(0, INT32_MAX);
    if (const auto count = root.find("parameters")) builder_.set_parameter_count(count->integer(0, kMaxBytes));
    if (const auto recorded = root.find("recorded")) builder_.set_recording(read_recording(*recorded));
    for (const Field& warning : list_at(root, "warnings")) builder_.warn(warning.text());
    if (const auto flag = root.find("submit_before_start"); flag && flag->parse(parse_boolean)) {
      builder_.submit_before_start();
    }
    read_pacing(root);
    if (const auto unfoldings = root.find("unfoldings")) {
      for (const Field& entry : unfoldings->entries()) read_unfolding(entry);
    }
    const Field tasks = root.require("tasks");
    // `after` may name a task that is further down.
    std::unordered_map<std::string, std::size_t> first_uses;
    tasks.for_each_item([&](const Field& task, std::size_t id) {
      const auto name = task.find("name");
      if (name && !task_ids_.add(name->text(), id)) task_ids_.mark_ambiguous(name->text());
      note_uses(task, first_uses);
    });
    if (const auto data = root.find("data")) read_data(data->entries(), first_uses);
    tasks.for_each_item([&](const Field& task, std::size_t id) { read_task(task, id); });
    check_pacing(root);
    try {
      return std::move(builder_).build();
    } catch (const CycleError& cycle) {
      tasks.for_each_item([&](const Field& task, std::size_t id) {
        if (id == cycle.first_task) task.fail(cycle.what());
      });
      throw;
    }
  }

 private:
  void read_pacing(const Field& root) {
    Annotations& notes = builder_.annotations();
    if (const auto count = root.find("warmup_tasks"); count && read_index(*count) > 0)
      notes.warmup_end = read_index(*count);
    root.read("in_flight", notes.in_flight, parse_in_flight);
    root.read("ranks_keep_order", notes.ranks_keep_order, parse_boolean);
    if (const auto training = root.find("training")) notes.training = read_training_run(*training);
  }

  void check_pacing(const Field& root) {
    const Annotations& notes = builder_.annotations();
    if (notes.warmup_end && *notes.warmup_end >= builder_.next_task())
      root.require("warmup_tasks").fail(fmt::format("none of the {} tasks would be counted", builder_.next_task()));
    if (notes.in_flight && notes.microbatch_of.empty()) root.require("in_flight").fail("no task has a 'microbatch'");
  }

  static void note_uses(const Field& task, std::unordered_map<std::string, std::size_t>& first_uses) {
    const auto note = [&](const Field& datum) { first_uses.try_emplace(datum.text(), first_uses.size()); };
    for (const auto& key : kAccessKeys) std::ranges::for_each(list_at(task, key), note);
    for (const Field& access : list_at(task, "accesses")) std::ranges::for_each(access.entries(), note);
  }

  // The data's numbers decide the order in which a task fetches them, so they must not follow the order of a map.
  void read_data(const std::vector<Field>& entries, const std::unordered_map<std::string, std::size_t>& first_uses) {
    std::vector<std::tuple<std::uint32_t, std::size_t, std::string_view, const Field*>> order;
    for (const Field& entry : entries) {
      const auto position = entry.find("position");
      const auto use = first_uses.find(entry.key());
      order.emplace_back(position ? read_index(*position) : kNoId, use == first_uses.end() ? SIZE_MAX : use->second,
                         entry.key(), &entry);
    }
    std::ranges::sort(order);
    for (const auto& entry : order) read_datum(*std::get<const Field*>(entry));
  }

  void read_datum(const Field& entry) {
    entry.allow_keys({"size", "temporary", "merge_time", "merge", "owner", "tile", "holds", "position"});
    Datum datum{entry.require("size").parse(parse_bytes), builder_.label(entry.key())};
    entry.read("temporary", datum.temporary, parse_boolean);
    entry.read("holds", datum.kind, parse_tensor_kind);
    if (const auto call = entry.find("merge")) {
      call->allow_keys({"shape", "precision"});
      call->require("shape");
      if (entry.find("merge_time")) call->fail("give 'merge' or 'merge_time', not both");
      datum.merge = builder_.operation(read_kernel_call(*call, "merge"));
    }
    if (const auto time = entry.find("merge_time")) {
      datum.merge = builder_.operation({.kernel = "merge", .times = read_times(*time)});
    }
    const DataId id = builder_.add_datum(datum);
    data_ids_.add(entry.key(), id);
    if (entry.find("owner") || entry.find("tile")) builder_.annotations().homes[id] = read_home(entry);
  }

  void read_unfolding(const Field& entry) {
    entry.allow_keys({"parts", "tasks"});
    Unfolding unfolding;
    NameTable part_ids("part");
    std::vector<Field> parts = entry.require("parts").entries();
    std::ranges::sort(parts, {}, [](const Field& part) { return std::pair(part.key().size(), part.key()); });
    for (const Field& part : parts) {
      part.allow_keys({"of", "size"});
      part_ids.add(part.key(), unfolding.parts.size());
      unfolding.parts.push_back({read_index(part.require("of")), part.require("size").parse(parse_bytes)});
    }
    for (const Field& item : entry.require("tasks").items()) {
      item.allow_keys(
          {"kernel", "shape", "precision", "flops", "bytes", "time", "fixed", "read", "write", "update", "accesses"});
      unfolding.subtasks.push_back({read_operation(item), read_accesses(item, part_ids)});
      if (item.find("kernel") && item.require("kernel").text() == kCommunication)
        item.fail("a subtask cannot be a communication");
    }
    unfolding_ids_.add(entry.key(),
                       with_place([&] { return entry.place(); }, [&] { return builder_.add_unfolding(unfolding); }));
  }

  void read_annotations(const Field& item, TaskId id, std::span<const Access> accesses) {
    Annotations& notes = builder_.annotations();
    if (item.find("rank") && item.find("node")) item.fail("give 'rank' or 'node', not both");
    if (const auto rank = item.find("rank")) notes.bindings[id] = {Binding::Kind::rank, read_index(*rank)};
    if (const auto node = item.find("node")) notes.bindings[id] = {Binding::Kind::node, read_index(*node)};
    if (item.find("score") || item.find("bound"))
      notes.prunings[id] =
          Pruning{item.require("score").parse(parse_number), item.require("bound").parse(parse_number)};
    if (const auto name = item.find("unfolds")) {
      notes.unfolding_of[id] = unfolding_ids_.find(*name);
      with_place([&] { return name->place(); },
                 [&] { check_unfolding(notes.unfoldings[notes.unfolding_of[id]], accesses); });
    }
    if (const auto number = item.find("microbatch")) notes.microbatch_of[id] = read_index(*number);
    if (id == notes.warmup_end) submitted_from_s_ = 0;
    if (const auto date = item.find("submit_at")) {
      builder_.submit_no_earlier(id, date->parse(parse_seconds));
      submitted_from_s_ = std::max(submitted_from_s_, date->parse(parse_seconds));
    }
    if (const auto date = item.find("answers_request_at")) {
      if (id < notes.warmup_end.value_or(0)) date->fail("a task of the warm-up answers no counted request");
      notes.requests.push_back({date->parse(parse_seconds), id});
      if (notes.requests.back().arrival_s > submitted_from_s_)
        date->fail("the task could end before that; give it, or an earlier one, a 'submit_at'");
    }
  }

  OperationId read_operation(const Field& item) {
    const auto kernel = item.find("kernel");
    Operation operation = read_kernel_call(item, kernel ? kernel->text() : "");
    if (const auto time = item.find("time")) {
      operation.times = read_times(*time);
    } else if (!kernel && !operation.work) {
      item.fail("the task has no cost: give it a 'time', a 'kernel' with its 'shape', or 'flops' and 'bytes'");
    }
    item.read("fixed", operation.is_fixed, parse_boolean);
    if (operation.is_fixed && operation.times.empty()) item.fail("'fixed' needs a 'time'");
    return builder_.operation(std::move(operation));
  }

  void read_task(const Field& item, TaskId id) {
    item.allow_keys({"name",      "kernel",     "shape",     "precision", "flops",
                     "bytes",     "time",       "priority",  "read",      "write",
                     "update",    "accumulate", "reduce",    "after",     "wont_use",
                     "accesses",  "fixed",      "submit_at", "pause",     "rank",
                     "node",      "score",      "bound",     "unfolds",   "answers_request_at",
                     "microbatch"});
    const auto name = item.find("name");
    Task task{read_operation(item), 0,
              name ? builder_.label(name->text()) : Label{builder_.stem("task"), {id, kNoId, kNoId}}};
    if (const auto priority = item.find("priority")) {
      task.priority = static_cast<std::int32_t>(priority->integer(-INT32_MAX, INT32_MAX));
    }
    const std::vector<Access> accesses = read_accesses(item, data_ids_);
    if (const auto cleared = item.find("pause")) builder_.pause(cleared->parse(parse_bytes));
    with_place([&] { return item.place(); }, [&] { builder_.add_task(task, accesses); });
    read_annotations(item, id, accesses);
    for (const Field& before : list_at(item, "after")) builder_.add_dependency(task_ids_.find(before), id);
    for (const Field& datum : list_at(item, "wont_use")) builder_.wont_use(data_ids_.find(datum));
  }

  static std::vector<Access> read_accesses(const Field& item, const NameTable& ids) {
    // A fixed order, so that the order of the keys cannot change a result.
    std::vector<Access> accesses;
    for (std::size_t mode = 0; mode < kAccessKeys.size(); ++mode) {
      for (const Field& datum : list_at(item, kAccessKeys[mode])) {
        accesses.push_back({ids.find(datum), static_cast<AccessMode>(mode)});
      }
    }
    for (const Field& access : list_at(item, "accesses")) {
      access.allow_keys({kAccessKeys.begin(), kAccessKeys.end()});
      for (const Field& entry : access.entries()) {
        const auto mode = static_cast<AccessMode>(std::ranges::find(kAccessKeys, entry.key()) - kAccessKeys.begin());
        accesses.push_back({ids.find(entry), mode});
      }
    }
    return accesses;
  }

  static std::vector<Field> list_at(const Field& item, std::string_view key) {
    const auto field = item.find(key);
    return field ? field->items() : std::vector<Field>();
  }

  GraphBuilder builder_;
  NameTable data_ids_{"datum"};
  NameTable task_ids_{"task"};
  NameTable unfolding_ids_{"unfolding"};
  double submitted_from_s_ = 0;
};

}  // namespace

TaskGraph read_task_graph(const Field& root) { return GraphReader().read(root); }

}  // namespace dagcast
