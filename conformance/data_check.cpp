#include <algorithm>
#include <map>
#include <set>

#include "conformance/checking.hpp"
#include "conformance/trace_checker.hpp"

namespace dagcast::conformance {
namespace {

/// A value is the set of the tasks that went into it.
using Value = std::set<TaskId>;

class Replay {
 public:
  Replay(const RandomCase& facts, const Trace& trace) : facts_(facts), trace_(trace) {
    std::vector<Value> current(facts.data.size());
    std::vector<Value> before_accumulating = current;
    for (TaskId task = 0; task < facts.tasks.size(); ++task) {
      for (const Access access : facts.tasks[task].accesses) {
        Value& value = current[access.data];
        expected_[{task, access.data}] =
            access.mode == AccessMode::accumulate ? before_accumulating[access.data] : value;
        if (access.mode == AccessMode::write) value.clear();
        if (access.mode != AccessMode::read) value.insert(task);
        if (access.mode != AccessMode::accumulate) before_accumulating[access.data] = value;
      }
    }
  }

  void run(const RunResult& result) {
    // At one instant, things end, then buffers change, then things start.
    enum Step { kEndTask, kEndTransfer, kBuffer, kStartTransfer, kStartTask };
    std::vector<std::tuple<double, Step, std::size_t>> events;
    for (std::size_t i = 0; i < trace_.executions.size(); ++i) {
      events.emplace_back(trace_.executions[i].start_s, kStartTask, i);
      events.emplace_back(trace_.executions[i].end_s, kEndTask, i);
    }
    for (std::size_t i = 0; i < trace_.transfers.size(); ++i) {
      if (trace_.transfers[i].collective != kNoId) {
        moved_bytes_ += trace_.transfers[i].bytes;
        continue;
      }
      events.emplace_back(trace_.transfers[i].start_s, kStartTransfer, i);
      events.emplace_back(trace_.transfers[i].end_s, kEndTransfer, i);
    }
    for (std::size_t i = 0; i < trace_.buffer_events.size(); ++i)
      events.emplace_back(trace_.buffer_events[i].time_s, kBuffer, i);
    std::ranges::sort(events);
    for (const auto& [time_s, step, index] : events) {
      if (step == kBuffer) change_buffer(trace_.buffer_events[index]);
      if (step == kStartTask) start_task(trace_.executions[index]);
      if (step == kEndTask) end_task(trace_.executions[index]);
      if (step == kStartTransfer) start_transfer(trace_.transfers[index]);
      if (step == kEndTransfer) end_transfer(trace_.transfers[index]);
    }
    require(moved_bytes_ == result.transferred_bytes, "{} bytes moved", moved_bytes_);
    require(evictions_ == result.evictions, "there were {} evictions", evictions_);
  }

 private:
  struct Buffer {
    Value value{kNoId};  // rubbish
    int users = 0;
  };

  DataId origin(DataId data) const { return data < facts_.data.size() ? data : added(data).origin; }
  Bytes bytes(DataId data) const {
    return data < facts_.data.size() ? facts_.data[data].bytes : added(data).size_bytes;
  }
  const Trace::AddedDatum& added(DataId data) const { return trace_.added_data.at(data - facts_.data.size()); }
  bool stands_for_origin(DataId data) const {
    return data < facts_.data.size() || (added(data).kind == Trace::AddedDatum::Kind::replica && origin(data) != kNoId);
  }

  Buffer& buffer(DataId data, MemoryId memory) {
    require(buffers_.contains({data, memory}), "datum {} is used in memory {} without a buffer", data, memory);
    return buffers_.at({data, memory});
  }

  void change_buffer(const Trace::BufferEvent& event) {
    Bytes& used = used_[event.memory];
    if (event.kind != Trace::BufferEvent::Kind::allocated) {
      require(buffer(event.data, event.memory).users == 0, "datum {} left memory {} while in use", event.data,
              event.memory);
      buffers_.erase({event.data, event.memory});
      used -= bytes(event.data);
      evictions_ += event.kind == Trace::BufferEvent::Kind::evicted ? 1 : 0;
      return;
    }
    require(buffers_.try_emplace({event.data, event.memory}).second, "datum {} got two buffers", event.data);
    if (event.data < facts_.data.size() && !facts_.data[event.data].temporary &&
        (placed_.insert(event.data).second || (facts_.data_start_on_device && event.time_s == 0)))
      buffer(event.data, event.memory).value.clear();
    if (const auto message = messages_.extract(event.data)) buffer(event.data, event.memory).value = message.mapped();
    used += bytes(event.data);
    require(is_disk(facts_, event.memory) ||
                used <= (is_host_ram(facts_, event.memory) ? facts_.host_bytes : facts_.gpu_bytes),
            "memory {} holds {} bytes", event.memory, used);
  }

  void start_transfer(const Trace::Transfer& transfer) {
    const bool is_message = transfer.replica != kNoId;
    const bool uses_disk = is_disk(facts_, transfer.source) || is_disk(facts_, transfer.target);
    const bool is_peer = !is_host_ram(facts_, transfer.source) && !is_host_ram(facts_, transfer.target) && !is_message;
    const bool may_reach_devices = facts_.platform_fields.network.find("gpu_direct") != std::string::npos;
    require(!is_message || may_reach_devices ||
                (is_host_ram(facts_, transfer.source) && is_host_ram(facts_, transfer.target)),
            "a message did not go from host RAM to host RAM");
    require(!is_peer || (facts_.has_peer_links && !uses_disk), "a transfer used a link that does not exist");
    const double other_bytes_per_s =
        uses_disk ? RandomCase::kDiskBytesPerS : (is_message ? RandomCase::kNetworkBytesPerS : 6e9);
    const double fastest_s =
        (is_peer ? 5e-6 : 10e-6) + static_cast<double>(bytes(transfer.data)) / (is_peer ? 20e9 : other_bytes_per_s);
    require(transfer.end_s - transfer.start_s >= fastest_s - kToleranceS, "a transfer beat its link");
    ++buffer(transfer.data, transfer.source).users;
    if (!is_message) {
      ++buffer(transfer.data, transfer.target).users;
      buffer(transfer.data, transfer.target).value = {kNoId};
    }
    in_flight_[&transfer] = buffer(transfer.data, transfer.source).value;
    moved_bytes_ += bytes(transfer.data);
  }

  void end_transfer(const Trace::Transfer& transfer) {
    Buffer& source = buffer(transfer.data, transfer.source);
    require(source.value == in_flight_.at(&transfer), "datum {} changed while it was being copied", transfer.data);
    --source.users;
    if (transfer.replica != kNoId) {
      messages_[transfer.replica] = source.value;
      return;
    }
    buffer(transfer.data, transfer.target).value = source.value;
    --buffer(transfer.data, transfer.target).users;
  }

  void start_task(const Execution& execution) {
    for (const Access access : execution.accesses) {
      Buffer& own = buffer(access.data, memory_of(facts_, execution.worker));
      ++own.users;
      if (execution.task >= facts_.tasks.size() || !stands_for_origin(access.data) || is_dynamic(facts_) ||
          access.mode == AccessMode::write)
        continue;
      const Value& expected = expected_.at({execution.task, origin(access.data)});
      if (access.mode != AccessMode::accumulate) {
        require(own.value == expected, "t{} read a wrong value of d{}", execution.task, access.data);
        continue;
      }
      // The first accumulation into a temporary starts from nothing.
      if (access.data < facts_.data.size() && facts_.data[access.data].temporary && !latest_.contains(access.data))
        own.value.clear();
      require(std::ranges::includes(own.value, expected) &&
                  (!latest_.contains(access.data) || own.value == latest_[access.data]) &&
                  (facts_.nodes > 1 || own.value == latest_[access.data]),
              "t{} accumulated into a wrong value of d{}", execution.task, access.data);
    }
  }

  void end_task(const Execution& execution) {
    const MemoryId memory = memory_of(facts_, execution.worker);
    Value added{execution.task};
    if (execution.task >= facts_.tasks.size()) {
      added.clear();
      for (const Access access : execution.accesses) {
        const Value& part = buffer(access.data, memory).value;
        if (access.mode == AccessMode::read) added.insert(part.begin(), part.end());
      }
    }
    for (const Access access : execution.accesses) {
      Buffer& own = buffer(access.data, memory);
      --own.users;
      if (access.mode == AccessMode::read) continue;
      if (access.mode == AccessMode::write) own.value.clear();
      own.value.insert(added.begin(), added.end());
      latest_[access.data] = own.value;
    }
  }

  const RandomCase& facts_;
  const Trace& trace_;
  std::map<std::pair<TaskId, DataId>, Value> expected_;
  std::map<std::pair<DataId, MemoryId>, Buffer> buffers_;
  std::map<DataId, Value> latest_;
  std::map<const Trace::Transfer*, Value> in_flight_;
  std::map<DataId, Value> messages_;  // by replica: arrived, and still without a buffer
  std::set<DataId> placed_;
  std::map<MemoryId, Bytes> used_;
  Bytes moved_bytes_ = 0;
  std::uint64_t evictions_ = 0;
};

}  // namespace

std::string check_data(const RandomCase& facts, const Trace& trace, const RunResult& result) {
  // The trace lacks the tasks that gave the first values.
  if (facts.warmup_tasks > 0) return "";
  return first_violation([&] { Replay(facts, trace).run(result); });
}

}  // namespace dagcast::conformance
