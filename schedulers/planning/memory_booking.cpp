#include "schedulers/planning/memory_booking.hpp"

#include <algorithm>
#include <map>
#include <queue>

namespace dagcast {
namespace {

// Submission order, but for a task that names a later one in `after`.
std::vector<TaskId> sequential_order(const TaskGraph& graph) {
  std::vector<std::uint32_t> waits = graph.predecessor_counts();
  std::priority_queue<std::pair<bool, VertexId>, std::vector<std::pair<bool, VertexId>>, std::greater<>> ready;
  for (VertexId vertex = 0; vertex < graph.vertex_count(); ++vertex) {
    if (waits[vertex] == 0) ready.emplace(graph.is_task(vertex), vertex);
  }
  std::vector<TaskId> order;
  while (!ready.empty()) {
    const VertexId vertex = ready.top().second;
    ready.pop();
    if (graph.is_task(vertex)) order.push_back(vertex);
    for (const VertexId next : graph.successors(vertex)) {
      if (--waits[next] == 0) ready.emplace(graph.is_task(next), next);
    }
  }
  return order;
}

}  // namespace

MemoryBooking::MemoryBooking(const RuntimeView& runtime, std::span<const WorkerId> workers)
    : budget_bytes_(runtime.machine().platform().host_memory_bytes) {
  if (budget_bytes_ == kUnlimitedBytes || runtime.machine().disk() != kNoId) return;
  const TaskGraph& graph = runtime.graph();
  for (DataId data = 0; data < graph.data_count(); ++data)
    budget_bytes_ -= graph.datum(data).temporary ? 0 : graph.datum(data).size_bytes;
  order_ = sequential_order(graph);
  positions_.resize(order_.size());
  for (std::uint32_t position = 0; position < order_.size(); ++position) positions_[order_[position]] = position;
  is_finished_.resize(order_.size());
  list_buffers(graph, workers);
  admit();
}

// Private copies last until the task that needs their sum has ended; with no such task, for ever.
void MemoryBooking::list_buffers(const TaskGraph& graph, std::span<const WorkerId> workers) {
  uses_.resize(order_.size());
  created_bytes_.resize(order_.size());
  std::vector<std::uint32_t> own_buffers(graph.data_count(), kNoId);
  std::map<DataId, std::map<WorkerId, std::uint32_t>> private_copies;
  for (const TaskId task : order_) {
    for (const Access access : graph.accesses(task)) {
      const Datum& datum = graph.datum(access.data);
      const auto create = [&] {
        created_bytes_[task] += datum.size_bytes;
        buffers_.push_back({datum.size_bytes});
        return static_cast<std::uint32_t>(buffers_.size() - 1);
      };
      if (datum.temporary && own_buffers[access.data] == kNoId) own_buffers[access.data] = create();
      if (datum.temporary) uses_[task].push_back(own_buffers[access.data]);
      if (access.mode == AccessMode::reduce) {
        if (!private_copies[access.data].contains(workers[task])) private_copies[access.data][workers[task]] = create();
      } else if (const auto copies = private_copies.extract(access.data)) {
        for (const auto& copy : copies.mapped()) uses_[task].push_back(copy.second);
      }
    }
    for (const std::uint32_t buffer : uses_[task]) ++buffers_[buffer].users;
  }
}

bool MemoryBooking::fits() const {
  std::vector<Buffer> buffers = buffers_;
  Bytes live_bytes = 0;
  for (const TaskId task : order_) {
    live_bytes += created_bytes_[task];
    if (live_bytes > budget_bytes_) return false;
    for (const std::uint32_t buffer : uses_[task])
      live_bytes -= --buffers[buffer].users == 0 ? buffers[buffer].bytes : 0;
  }
  return true;
}

// With nothing left to wait for, the next task goes on whatever it needs: devices may hold the excess.
void MemoryBooking::admit() {
  while (first_unfinished_ < order_.size() && is_finished_[order_[first_unfinished_]]) ++first_unfinished_;
  while (admitted_ < order_.size() &&
         (admitted_ <= first_unfinished_ || booked_bytes_ + created_bytes_[order_[admitted_]] <= budget_bytes_)) {
    const TaskId task = order_[admitted_++];
    booked_bytes_ += created_bytes_[task];
    if (is_finished_[task]) release(task);
  }
}

void MemoryBooking::release(TaskId task) {
  for (const std::uint32_t buffer : uses_[task])
    booked_bytes_ -= --buffers_[buffer].users == 0 ? buffers_[buffer].bytes : 0;
}

std::span<const TaskId> MemoryBooking::finish(TaskId task) {
  if (task >= positions_.size()) return {};
  is_finished_[task] = true;
  if (is_admitted(task)) release(task);
  const std::size_t first = admitted_;
  admit();
  return std::span(order_).subspan(first, admitted_ - first);
}

}  // namespace dagcast
