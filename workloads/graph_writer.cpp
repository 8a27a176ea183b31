#include <algorithm>
#include <ostream>
#include <unordered_set>

#include "core/text.hpp"
#include "workloads/graph_file.hpp"

namespace dagcast {
namespace {

// Names need not be unique in a graph, but a file refers to things by them.
template <class NameOf>
std::vector<std::string> unique_names(std::size_t count, NameOf name_of) {
  std::unordered_set<std::string> taken{"<<"};
  std::vector<std::string> names;
  for (std::uint32_t id = 0; id < count; ++id) {
    std::string name = name_of(id);
    while (!taken.insert(name).second) name += fmt::format(".{}", id);
    names.push_back(yaml_string(name));
  }
  return names;
}

std::string times_text(const std::vector<GroupTime>& times) {
  std::vector<std::string> entries;
  for (std::size_t next = 0; next < times.size();) {
    const std::string& group = times[next].group;
    std::vector<std::string> own;
    for (; next < times.size() && times[next].group == group; ++next)
      own.push_back(fmt::format("{}s", times[next].time_s));
    entries.push_back(fmt::format("{}: {}", yaml_string(group), own.size() == 1 ? own[0] : "[" + join(own) + "]"));
  }
  return "{" + join(entries) + "}";
}

// With a comma before each field.
std::string call_text(const Operation& operation) {
  std::string text;
  if (!operation.shape.empty()) text += ", shape: " + format_shape(operation.shape);
  if (operation.precision != Precision::fp32)
    text += fmt::format(", precision: {}", precision_name(operation.precision));
  const KernelInfo* info = operation.shape.empty() ? nullptr : find_kernel(operation.kernel);
  if (operation.work &&
      (info == nullptr || *operation.work != kernel_work(*info, operation.shape, operation.precision)))
    text += fmt::format(", flops: {}, bytes: {}", operation.work->flops, operation.work->bytes);
  return text;
}

std::string cost_text(const Operation& operation) {
  std::string text;
  if (!operation.kernel.empty()) text += ", kernel: " + yaml_string(operation.kernel);
  text += call_text(operation);
  if (!operation.times.empty()) text += ", time: " + times_text(operation.times);
  if (operation.is_fixed) text += ", fixed: true";
  return text;
}

std::string annotations_text(const Annotations& notes, TaskId task) {
  std::string text;
  if (const Binding binding = notes.bindings[task]; binding.kind != Binding::Kind::none)
    text += fmt::format(", {}: {}", binding.kind == Binding::Kind::rank ? "rank" : "node", binding.index);
  if (notes.microbatch_of[task] != kNoId) text += fmt::format(", microbatch: {}", notes.microbatch_of[task]);
  if (const auto& pruning = notes.prunings[task])
    text += fmt::format(", score: {}, bound: {}", pruning->score, pruning->bound);
  if (notes.unfolding_of[task] != kNoId) text += fmt::format(", unfolds: u{}", notes.unfolding_of[task]);
  const auto request = std::ranges::lower_bound(notes.requests, task, {}, &ServedRequest::answer);
  if (request != notes.requests.end() && request->answer == task)
    text += fmt::format(", answers_request_at: {}s", request->arrival_s);
  return text;
}

void write_pacing(std::ostream& out, const Annotations& notes) {
  if (notes.warmup_end) out << "warmup_tasks: " << *notes.warmup_end << '\n';
  if (notes.in_flight)
    out << "in_flight: " << (notes.in_flight == kAllInFlight ? "all" : std::to_string(*notes.in_flight)) << '\n';
  if (notes.ranks_keep_order) out << "ranks_keep_order: true\n";
  if (!notes.training) return;
  const TrainingRun& run = *notes.training;
  out << fmt::format("training: {{steps: {}, samples: {}, tokens_per_sample: {}, model_flops: {}, precision: {}",
                     run.steps, run.samples, run.tokens_per_sample, run.model_flops, precision_name(run.precision));
  if (run.run_steps != run.steps || run.run_samples != run.samples)
    out << fmt::format(", run_steps: {}, run_samples: {}", run.run_steps, run.run_samples);
  out << "}\n";
}

void write_unfoldings(std::ostream& out, const TaskGraph& graph) {
  const std::vector<Unfolding>& unfoldings = graph.annotations().unfoldings;
  if (!unfoldings.empty()) out << "unfoldings:\n";
  for (std::size_t index = 0; index < unfoldings.size(); ++index) {
    std::vector<std::string> parts;
    for (const Unfolding::Part& part : unfoldings[index].parts)
      parts.push_back(fmt::format("p{}: {{of: {}, size: {}B}}", parts.size(), part.argument, part.size_bytes));
    out << fmt::format("  u{}:\n    parts: {{{}}}\n    tasks:\n", index, join(parts));
    for (const Unfolding::Subtask& subtask : unfoldings[index].subtasks) {
      std::vector<std::string> accesses;
      for (const Access access : subtask.accesses)
        accesses.push_back(
            fmt::format("{{{}: p{}}}", kAccessKeys.at(static_cast<std::size_t>(access.mode)), access.data));
      out << fmt::format("      - {{accesses: [{}]{}}}\n", join(accesses),
                         cost_text(graph.operations()[subtask.operation]));
    }
  }
}

bool is_in_order_of_use(const TaskGraph& graph) {
  DataId next = 0;
  for (TaskId task = 0; task < graph.task_count(); ++task) {
    for (const Access access : graph.accesses(task)) {
      if (access.data > next) return false;
      next += access.data == next ? 1 : 0;
    }
  }
  return next == graph.data_count();
}

std::string list_field(std::string_view key, const std::vector<std::string>& items) {
  return items.empty() ? "" : fmt::format(", {}: [{}]", key, join(items));
}

// The names of the ids that `sorted` pairs with the task.
std::vector<std::string> names_for(TaskId task, const std::vector<std::pair<TaskId, std::uint32_t>>& sorted,
                                   const std::vector<std::string>& names) {
  std::vector<std::string> found;
  auto entry = std::ranges::lower_bound(sorted, task, {}, &std::pair<TaskId, std::uint32_t>::first);
  for (; entry != sorted.end() && entry->first == task; ++entry) found.push_back(names[entry->second]);
  return found;
}

}  // namespace

GraphSpeller::GraphSpeller(const TaskGraph& graph)
    : graph_(graph),
      task_names_(unique_names(graph.task_count(), [&](TaskId task) { return graph.task_name(task); })),
      data_names_(unique_names(graph.data_count(), [&](DataId data) { return graph.data_name(data); })),
      is_merged_(graph.data_count()) {
  for (const auto& [before, after] : graph.explicit_dependencies()) dependencies_.emplace_back(after, before);
  std::ranges::stable_sort(dependencies_, {}, &std::pair<TaskId, TaskId>::first);
  for (auto vertex = static_cast<VertexId>(graph.task_count()); vertex < graph.vertex_count(); ++vertex) {
    const Gate& gate = graph.gate(vertex);
    if (gate.kind == Gate::Kind::merge) is_merged_[gate.data] = true;
    if (gate.kind == Gate::Kind::write_back && gate.submitted_before > 0)
      hints_.emplace_back(gate.submitted_before - 1, gate.data);
  }
}

void GraphSpeller::write_head(std::ostream& out) const {
  out << "format: 1\n";
  if (graph_.submits_before_start()) out << "submit_before_start: true\n";
  if (graph_.parameter_count()) out << "parameters: " << *graph_.parameter_count() << '\n';
  if (const std::optional<Recording>& recording = graph_.recording()) {
    std::vector<std::string> groups;
    for (const auto& [group, count] : recording->workers)
      groups.push_back(fmt::format("{}: {}", yaml_string(group), count));
    out << fmt::format("recorded: {{time: {}s, workers: {{{}}}}}\n", recording->time_s, join(groups));
  }
  if (!graph_.warnings().empty()) out << "warnings:\n";
  for (const std::string& warning : graph_.warnings()) out << "  - " << yaml_string(warning) << '\n';
  write_pacing(out, graph_.annotations());
  write_unfoldings(out, graph_);
  if (graph_.annotations().tiles_per_block != 1)
    out << "tiles_per_block: " << graph_.annotations().tiles_per_block << '\n';
  const bool needs_positions = !is_in_order_of_use(graph_);
  if (graph_.data_count() > 0) out << "data:\n";
  for (DataId data = 0; data < graph_.data_count(); ++data) {
    const Datum& datum = graph_.datum(data);
    out << fmt::format("  {}: {{size: {}B{}", data_names_[data], datum.size_bytes,
                       datum.temporary ? ", temporary: true" : "");
    if (needs_positions) out << ", position: " << data;
    if (datum.kind != TensorKind::other)
      out << ", holds: " << kTensorKindNames.at(static_cast<std::size_t>(datum.kind));
    const Home home = graph_.annotations().homes[data];
    if (home.kind == Home::Kind::node) out << ", owner: " << home.row;
    if (home.kind == Home::Kind::tile) out << fmt::format(", tile: [{}, {}]", home.row, home.column);
    if (is_merged_[data]) {
      const Operation& merge = graph_.operations()[datum.merge];
      out << (merge.times.empty() ? ", merge: {" + call_text(merge).substr(2) + "}"
                                  : ", merge_time: " + times_text(merge.times));
    }
    out << "}\n";
  }
  out << "tasks:\n";
}

// Data are fetched in the order of the accesses, so one that the usual keys cannot give is spelt out.
std::string GraphSpeller::accesses_text(TaskId task) const {
  const std::span<const Access> accesses = graph_.accesses(task);
  std::array<std::vector<std::string>, kAccessKeys.size()> by_mode;
  std::vector<std::string> in_order;
  for (const Access access : accesses) {
    const auto mode = static_cast<std::size_t>(access.mode);
    by_mode.at(mode).push_back(data_names_[access.data]);
    in_order.push_back(fmt::format("{{{}: {}}}", kAccessKeys.at(mode), data_names_[access.data]));
  }
  if (!std::ranges::is_sorted(accesses, {}, &Access::mode)) return list_field("accesses", in_order);
  std::string text;
  for (std::size_t mode = 0; mode < by_mode.size(); ++mode) text += list_field(kAccessKeys.at(mode), by_mode.at(mode));
  return text;
}

std::string GraphSpeller::task_entry(TaskId task) const {
  const Operation& operation = graph_.operations()[graph_.task(task).operation];
  std::string text = "{name: " + task_names_[task];
  text += cost_text(operation);
  if (graph_.task(task).priority != 0) text += fmt::format(", priority: {}", graph_.task(task).priority);
  if (graph_.earliest_submission_s(task) > 0)
    text += fmt::format(", submit_at: {}s", graph_.earliest_submission_s(task));
  const auto pause = std::ranges::lower_bound(graph_.pauses(), task, {}, &Pause::submitted_before);
  if (pause != graph_.pauses().end() && pause->submitted_before == task)
    text += fmt::format(", pause: {}B", pause->cleared_bytes);
  return text + annotations_text(graph_.annotations(), task) + accesses_text(task) +
         list_field("after", names_for(task, dependencies_, task_names_)) +
         list_field("wont_use", names_for(task, hints_, data_names_)) + "}";
}

void write_task_graph(std::ostream& out, const TaskGraph& graph) {
  const GraphSpeller speller(graph);
  speller.write_head(out);
  for (TaskId task = 0; task < graph.task_count(); ++task) out << "  - " << speller.task_entry(task) << '\n';
}

}  // namespace dagcast
