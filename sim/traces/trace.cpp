#include "sim/traces/trace.hpp"

#include <array>
#include <map>

#include "core/error.hpp"

namespace dagcast {

std::string Trace::AddedTask::name(const TaskGraph& graph) const {
  return merged != kNoId ? "merge " + graph.data_name(merged)
                         : fmt::format("{} part {}", graph.task_name(parent), index);
}

void Trace::keep_only_buffers() {
  // StarPU's private copies go under the id of their datum, so one may have several buffers.
  std::map<std::pair<MemoryId, DataId>, int> buffers;
  for (const BufferEvent& event : buffer_events)
    buffers[{event.memory, event.data}] += event.kind == BufferEvent::Kind::allocated ? 1 : -1;
  *this = {.added_tasks = std::move(added_tasks), .added_data = std::move(added_data)};
  for (const auto& [place, count] : buffers)
    buffer_events.insert(buffer_events.end(), std::max(0, count),
                         {BufferEvent::Kind::allocated, place.second, place.first, 0});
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
