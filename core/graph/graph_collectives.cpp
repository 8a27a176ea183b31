// The part of GraphBuilder that sees to collectives.

#include <algorithm>

#include "core/graph/graph_builder.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {
namespace {

using Kind = Collective::Kind;

/// Why the call does not suit its rank and group; empty if it does.
std::string_view find_fault(const Collective& call, Binding binding, const RankGroup& group, bool has_rank_in_group) {
  if (binding.kind != Binding::Kind::rank) return "a collective needs a 'rank'";
  if (!has_rank_in_group) return "its own rank is not among the collective's";
  if (call.uses_tree && call.kind != Kind::all_reduce) return "only an all_reduce has a tree";
  if (call.is_with_host())
    return group.size() == 1 ? "" : "it is between one rank and its host, and takes no other rank";
  if (group.size() < 2) return "a collective needs two ranks or more";
  if (call.is_message() && (group.size() != 2 || group[call.kind == Kind::send ? 0 : 1] != binding.index))
    return "the ranks of a send or a receive are the one that sends, and then the one that receives";
  return "";
}

}  // namespace

TaskId GraphBuilder::add_collective(const Collective& call, const Label& label, std::span<const Access> accesses,
                                    std::int32_t priority) {
  if (communication_ == kNoId) communication_ = operation({.kernel = std::string(kCommunication)});
  const TaskId task = add_task({communication_, priority, label}, accesses);
  graph_.annotations_.collectives[task] = call;
  return task;
}

std::uint32_t GraphBuilder::rank_group(const RankGroup& ranks) {
  std::vector<RankGroup>& groups = graph_.annotations_.rank_groups;
  if (const auto known = rank_group_ids_.find(ranks); known != rank_group_ids_.end()) return known->second;
  RankGroup sorted = ranks;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end())
    reject("rank {} is named twice", *twice);
  groups.push_back(ranks);
  return rank_group_ids_[ranks] = static_cast<std::uint32_t>(groups.size() - 1);
}

// The nth call of each rank in a group belongs with the nth of the others.
void GraphBuilder::match_collectives() {
  const Annotations& notes = graph_.annotations_;
  if (notes.collectives.empty() || notes.is_part_of_cluster) return;
  struct Instance {
    TaskId first;
    TaskId send = kNoId;
    std::size_t calls = 0;
  };
  struct Series {
    std::vector<std::uint32_t> instances;
    std::map<std::uint32_t, std::size_t> calls_by_rank;
  };
  std::vector<Instance> instances;
  std::map<std::tuple<std::uint32_t, std::uint32_t, bool>, Series> all_series;
  const auto fail = [&](TaskId task, std::string_view cause) {
    throw TaskError(fmt::format("task {}: {}", quote(graph_.task_name(task)), cause), task);
  };
  for (TaskId task = 0; task < graph_.task_count(); ++task) {
    if (!notes.collectives[task]) continue;
    Collective& call = graph_.annotations_.collectives[task];
    const Binding binding = notes.bindings[task];
    const RankGroup& group = notes.rank_groups[call.group];
    Series& series = all_series[{call.group, call.tag, call.is_message()}];
    const auto [calls, is_new] = series.calls_by_rank.try_emplace(binding.index);
    const std::string_view fault =
        find_fault(call, binding, group, !is_new || std::ranges::count(group, binding.index) > 0);
    if (!fault.empty()) fail(task, fault);
    if (calls->second == series.instances.size()) {
      series.instances.push_back(static_cast<std::uint32_t>(instances.size()));
      instances.push_back({task});
    }
    Instance& instance = instances[call.instance = series.instances[calls->second++]];
    ++instance.calls;
    if (call.kind == Kind::send) instance.send = task;
    const Collective& first = notes.collectives[instance.first];
    if (first.size_bytes != call.size_bytes || first.uses_tree != call.uses_tree ||
        (first.kind != call.kind && !call.is_message()))
      fail(task, fmt::format("in the order of their ranks' calls it belongs with {}, which is another {} of {}",
                             quote(graph_.task_name(instance.first)), collective_name(first.kind),
                             format_bytes(first.size_bytes)));
    if ((task < graph_.first_counted_task()) != (instance.first < graph_.first_counted_task()))
      fail(task, fmt::format("it belongs with {}, which is in the warm-up", quote(graph_.task_name(instance.first))));
  }
  std::vector<std::size_t> callers;  // by group
  for (const RankGroup& group : notes.rank_groups)
    callers.push_back(std::ranges::count_if(group, [&](std::uint32_t rank) { return rank % notes.like_ranks == 0; }));
  for (const Instance& instance : instances) {
    if (const std::size_t all = callers[notes.collectives[instance.first].group]; instance.calls != all)
      fail(instance.first, fmt::format("only {} of its {} ranks make this call", instance.calls, all));
  }
  // What follows a receive also follows its send. A run keeps to that anyway, but paths and bounds see only edges.
  for (std::size_t edge = edges_.size(); edge-- > 0;) {
    const auto [before, after] = edges_[edge];
    if (graph_.is_task(before) && notes.collectives[before].kind == Kind::receive)
      edges_.emplace_back(instances[notes.collectives[before].instance].send, after);
  }
}

}  // namespace dagcast
