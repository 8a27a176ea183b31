#include "sim/trace.hpp"

#include <array>

#include "core/error.hpp"

namespace dagcast {

std::string Trace::AddedTask::name(const TaskGraph& graph) const {
  return merged != kNoId ? "merge " + graph.data_name(merged)
                         : fmt::format("{} part {}", graph.task_name(parent), index);
}

std::string Trace::task_name(const TaskGraph& graph, TaskId task) const {
  return task < graph.task_count() ? graph.task_name(task) : added_tasks[task - graph.task_count()].name(graph);
}

std::string Trace::data_name(const TaskGraph& graph, DataId data) const {
  constexpr std::array kSuffixes{" (private copy)", " (part)", " (replica)"};
  if (data == kNoId) return "transfer";
  if (data < graph.data_count()) return graph.data_name(data);
  const AddedDatum& added = added_data[data - graph.data_count()];
  return added.origin == kNoId ? "signal"
                               : graph.data_name(added.origin) + kSuffixes.at(static_cast<std::size_t>(added.kind));
}

std::int64_t Trace::change_bytes(const TaskGraph& graph, const BufferEvent& event) const {
  const auto bytes = static_cast<std::int64_t>(event.data < graph.data_count()
                                                   ? graph.datum(event.data).size_bytes
                                                   : added_data[event.data - graph.data_count()].size_bytes);
  return event.kind == BufferEvent::Kind::allocated ? bytes : -bytes;
}

}  // namespace dagcast
