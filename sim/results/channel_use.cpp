#include "sim/results/channel_use.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/text.hpp"

namespace dagcast {
namespace {

// A slow reader blocks its writer however large their channel. So channels are blamed only if the longest time
// from a task's submission to its end would be this much shorter with room to spare, as far as the dependencies and the
// work tell. That time is the worst latency, or the makespan if all are submitted at once.
constexpr double kNoticeableGain = 0.05;

/// What each task of a process network waits for.
class Waits {
 public:
  Waits(const TaskGraph& graph, std::span<const TaskSpan> spans)
      : graph_(graph), spans_(spans), submitted_s_(graph.vertex_count()) {
    for (TaskId task = 0; task < graph.task_count(); ++task)
      submitted_s_[task] = std::max(graph.earliest_submission_s(task), task > 0 ? submitted_s_[task - 1] : 0);
    const std::vector<Channel>& channels = graph.annotations().channels;
    for (std::uint32_t index = 0; index < channels.size(); ++index) {
      for (const auto& edge : channels[index].waits_for_room()) channels_by_edge_.emplace(edge, index);
    }
    // Room that comes with tokens, or with the actor's own last firing, is never what it waits for.
    for (const Channel& channel : channels) {
      for (const auto& edge : channel.waits_for_tokens()) channels_by_edge_.erase(edge);
    }
  }

  /// With the durations of the run, on as many workers as it takes.
  struct Chain {
    double length_s;                   // from the submission of its last task
    std::vector<bool> waits_for_room;  // by channel
  };

  /// As if the `roomy` channels had no limit.
  Chain longest_chain(const std::vector<bool>& roomy) const {
    std::vector<double> starts_s = submitted_s_;
    std::vector<VertexId> awaited(graph_.vertex_count(), kNoId);
    std::pair last{0.0, kNoId};
    const std::vector<VertexId>& order = graph_.reverse_topological_order();
    std::for_each(order.rbegin(), order.rend(), [&](VertexId vertex) {
      const double end_s =
          starts_s[vertex] + (graph_.is_task(vertex) ? spans_[vertex].end_s - spans_[vertex].start_s : 0);
      if (graph_.is_task(vertex) && end_s - submitted_s_[vertex] > last.first)
        last = {end_s - submitted_s_[vertex], vertex};
      for (const VertexId next : graph_.successors(vertex)) {
        if (end_s > starts_s[next] && !is_lifted({vertex, next}, roomy))
          std::tie(starts_s[next], awaited[next]) = std::pair(end_s, vertex);
      }
    });
    Chain chain{last.first, std::vector<bool>(graph_.annotations().channels.size())};
    for (VertexId vertex = last.second; vertex != kNoId; vertex = awaited[vertex]) {
      for (auto [edge, end] = channels_by_edge_.equal_range({awaited[vertex], vertex}); edge != end; ++edge)
        chain.waits_for_room[edge->second] = true;
    }
    return chain;
  }

  double last_submission_s() const { return std::ranges::max(submitted_s_); }

  void add_blocked_times(std::vector<ChannelResult>& results) const {
    std::vector<double> ready_s = submitted_s_;
    const std::vector<VertexId>& order = graph_.reverse_topological_order();
    std::for_each(order.rbegin(), order.rend(), [&](VertexId vertex) {
      const double end_s = graph_.is_task(vertex) ? spans_[vertex].end_s : ready_s[vertex];
      for (const VertexId next : graph_.successors(vertex)) {
        if (!channels_by_edge_.contains({vertex, next})) ready_s[next] = std::max(ready_s[next], end_s);
      }
    });
    for (const auto& [edge, channel] : channels_by_edge_)
      results[channel].blocked_s += std::max(0.0, spans_[edge.first].end_s - ready_s[edge.second]);
  }

 private:
  bool is_lifted(std::pair<VertexId, VertexId> edge, const std::vector<bool>& roomy) const {
    const auto [first, last] = channels_by_edge_.equal_range(edge);
    return first != last && std::all_of(first, last, [&](const auto& entry) { return roomy[entry.second]; });
  }

  const TaskGraph& graph_;
  std::span<const TaskSpan> spans_;
  std::vector<double> submitted_s_;  // by vertex
  std::multimap<std::pair<VertexId, VertexId>, std::uint32_t> channels_by_edge_;
};

ChannelResult measure_filling(const Channel& channel, std::span<const TaskSpan> spans, double makespan_s) {
  std::vector<std::pair<double, std::int64_t>> changes;
  changes.reserve(channel.puts.size() + channel.takes.size());
  for (const Channel::Use put : channel.puts) changes.emplace_back(spans[put.task].start_s, put.tokens);
  for (const Channel::Use take : channel.takes)
    changes.emplace_back(spans[take.task].end_s - kClockPrecisionS, -static_cast<std::int64_t>(take.tokens));
  std::ranges::sort(changes);
  ChannelResult result{channel.name, channel.capacity_tokens, channel.initial_tokens,
                       static_cast<double>(channel.initial_tokens)};
  auto tokens = static_cast<std::int64_t>(channel.initial_tokens);
  for (const auto& [date_s, change] : changes) {
    tokens += change;
    result.peak_tokens = std::max<std::int64_t>(static_cast<std::int64_t>(result.peak_tokens), tokens);
    if (makespan_s > 0)
      result.mean_tokens +=
          static_cast<double>(change) * (1 - (date_s + (change < 0 ? kClockPrecisionS : 0)) / makespan_s);
  }
  return result;
}

// The time that the busiest group would need for what it ran.
double busiest_group_s(const Machine& machine, std::span<const TaskSpan> spans) {
  std::vector<double> times_s(machine.groups().size());
  for (const TaskSpan& span : spans) {
    if (span.worker != kNoId)
      times_s[machine.workers()[span.worker].group] +=
          (span.end_s - span.start_s) / machine.group_of(span.worker).count;
  }
  return std::ranges::max(times_s);
}

}  // namespace

std::vector<ChannelResult> summarise_channels(const Scenario& scenario, std::span<const TaskSpan> spans,
                                              double makespan_s) {
  std::vector<ChannelResult> results;
  for (const Channel& channel : scenario.graph.annotations().channels)
    results.push_back(measure_filling(channel, spans, makespan_s));
  if (results.empty()) return results;
  const Waits waits(scenario.graph, spans);
  waits.add_blocked_times(results);
  const double roomy_s = std::max(waits.longest_chain(std::vector(results.size(), true)).length_s,
                                  busiest_group_s(scenario.machine, spans) - waits.last_submission_s());
  const double noticeable_s =
      kNoticeableGain * std::max(makespan_s - waits.last_submission_s(),
                                 waits.longest_chain(std::vector(results.size(), false)).length_s);
  // Once those on the longest chain have room, others may set the pace.
  std::vector<bool> is_blamed(results.size());
  for (Waits::Chain chain = waits.longest_chain(is_blamed); chain.length_s - roomy_s > noticeable_s;
       chain = waits.longest_chain(is_blamed)) {
    for (std::size_t index = 0; index < results.size(); ++index)
      results[index].is_too_small = is_blamed[index] = is_blamed[index] || chain.waits_for_room[index];
  }
  return results;
}

std::optional<std::string> describe_small_channels(std::span<const ChannelResult> channels) {
  std::vector<std::string> names;
  for (const ChannelResult& channel : channels) {
    if (channel.is_too_small)
      names.push_back(fmt::format("{} (capacity {})", quote(channel.name), channel.capacity_tokens));
  }
  if (names.empty()) return std::nullopt;
  return fmt::format("actors stall on channels that are too small, and that sets the pace of the run: {}", join(names));
}

}  // namespace dagcast
