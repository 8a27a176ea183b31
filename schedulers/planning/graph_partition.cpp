#include "schedulers/planning/graph_partition.hpp"

#include <fcntl.h>
#include <metis.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "core/error.hpp"

namespace dagcast {
namespace {

// METIS adds up weights in 32 bits.
constexpr double kTotalWeight = 1e8;
constexpr real_t kLeastShare = 1e-4;
constexpr std::size_t kLeastTasksOfSiteInPhase = 8;

struct Edge {
  idx_t from;
  idx_t to;
  double bytes;

  auto operator<=>(const Edge&) const = default;
};

// A written value ties each user to its writer. One that is only read is loaded once for a site, so its readers share
// its size, in a chain.
std::vector<Edge> data_edges(const TaskGraph& graph) {
  std::vector<double> users(graph.data_count());
  for (TaskId task = 0; task < graph.task_count(); ++task) {
    for (const Access access : graph.accesses(task)) ++users[access.data];
  }
  std::vector<TaskId> writers(graph.data_count(), kNoId);
  std::vector<TaskId> latest = writers;
  std::vector<Edge> edges;
  for (TaskId task = 0; task < graph.task_count(); ++task) {
    for (const Access access : graph.accesses(task)) {
      const bool is_shared = writers[access.data] == kNoId || access.mode == AccessMode::reduce;
      const TaskId other = is_shared ? latest[access.data] : writers[access.data];
      const double bytes =
          static_cast<double>(graph.datum(access.data).size_bytes) / (is_shared ? users[access.data] : 1);
      if (other != kNoId && access.mode != AccessMode::write) {
        edges.push_back({static_cast<idx_t>(task), static_cast<idx_t>(other), bytes});
        edges.push_back({static_cast<idx_t>(other), static_cast<idx_t>(task), bytes});
      }
      latest[access.data] = task;
      if (access.mode != AccessMode::read) writers[access.data] = task;
    }
  }
  std::ranges::sort(edges);
  return edges;
}

struct MetisGraph {
  std::vector<idx_t> starts;
  std::vector<idx_t> neighbours;
  std::vector<idx_t> edge_weights;
};

MetisGraph compress(const std::vector<Edge>& edges, std::size_t vertices) {
  double total_bytes = 1;
  for (const Edge& edge : edges) total_bytes += edge.bytes;
  MetisGraph graph{std::vector<idx_t>(vertices + 1)};
  for (std::size_t index = 0; index < edges.size(); ++index) {
    const Edge& edge = edges[index];
    if (index == 0 || edges[index - 1].from != edge.from || edges[index - 1].to != edge.to) {
      ++graph.starts[edge.from + 1];
      graph.neighbours.push_back(edge.to);
      graph.edge_weights.push_back(1);
    }
    graph.edge_weights.back() += static_cast<idx_t>(kTotalWeight * edge.bytes / total_bytes);
  }
  std::partial_sum(graph.starts.begin(), graph.starts.end(), graph.starts.begin());
  return graph;
}

// Slices of equally many tasks, from the graph's start to its end.
std::vector<idx_t> weights_by_phase(const TaskGraph& graph, const std::vector<double>& times_s, int phases) {
  const std::vector<double> levels = graph.bottom_levels(times_s);
  std::vector<TaskId> order(times_s.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(), [&](TaskId task) { return levels[task]; });
  const double total_s = std::accumulate(times_s.begin(), times_s.end(), 0.0);
  std::vector<idx_t> weights(order.size() * phases);
  for (std::size_t position = 0; position < order.size(); ++position) {
    const double share = total_s > 0 ? times_s[order[position]] / total_s : 0;
    weights[order[position] * phases + position * phases / order.size()] = 1 + static_cast<idx_t>(kTotalWeight * share);
  }
  return weights;
}

// A site's speed is that of its workers over the tasks that they can run, against the quickest that each could go.
std::vector<real_t> shares_by_speed(const Runtime& runtime, const std::vector<Site>& sites,
                                    const std::vector<double>& times_s, int phases) {
  std::vector<double> speeds;
  for (const Site& site : sites) {
    double quickest_s = 0;
    double own_s = 0;
    for (TaskId task = 0; task < times_s.size(); ++task) {
      if (!runtime.can_run(task, site.workers[0])) continue;
      quickest_s += times_s[task];
      own_s += runtime.duration_s(task, site.workers[0], 0);
    }
    speeds.push_back(kLeastShare + (own_s > 0 ? static_cast<double>(site.workers.size()) * quickest_s / own_s : 0));
  }
  const double total = std::accumulate(speeds.begin(), speeds.end(), 0.0);
  std::vector<real_t> shares;
  for (const double speed : speeds) shares.insert(shares.end(), phases, static_cast<real_t>(speed / total));
  return shares;
}

// METIS prints remarks about small graphs, where the results go.
template <class Call>
int without_output(Call call) {
  std::fflush(stdout);
  const int results = dup(STDOUT_FILENO);
  const int nowhere = open("/dev/null", O_WRONLY);
  dup2(nowhere, STDOUT_FILENO);
  const int status = call();
  std::fflush(stdout);
  dup2(results, STDOUT_FILENO);
  close(results);
  close(nowhere);
  return status;
}

}  // namespace

std::vector<std::uint32_t> partition_graph(Runtime& runtime, const std::vector<Site>& sites, int phases) {
  const TaskGraph& graph = runtime.graph();
  std::vector<idx_t> parts(graph.task_count());
  if (sites.size() == 1 || parts.size() < 2) return {parts.begin(), parts.end()};
  std::vector<double> times_s(parts.size(), std::numeric_limits<double>::infinity());
  for (TaskId task = 0; task < parts.size(); ++task) {
    for (const Site& site : sites) {
      if (runtime.can_run(task, site.workers[0]))
        times_s[task] = std::min(times_s[task], runtime.duration_s(task, site.workers[0], 0));
    }
  }
  idx_t constraints = std::clamp<std::size_t>(parts.size() / sites.size() / kLeastTasksOfSiteInPhase, 1, phases);
  MetisGraph edges = compress(data_edges(graph), parts.size());
  std::vector<idx_t> weights = weights_by_phase(graph, times_s, constraints);
  std::vector<real_t> shares = shares_by_speed(runtime, sites, times_s, constraints);
  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  options[METIS_OPTION_SEED] = static_cast<idx_t>(runtime.random().below(INT32_MAX));
  auto vertices = static_cast<idx_t>(parts.size());
  auto part_count = static_cast<idx_t>(sites.size());
  idx_t cut = 0;
  const int status = without_output([&] {
    return METIS_PartGraphRecursive(&vertices, &constraints, edges.starts.data(), edges.neighbours.data(),
                                    weights.data(), nullptr, edges.edge_weights.data(), &part_count, shares.data(),
                                    nullptr, options.data(), &cut, parts.data());
  });
  if (status != METIS_OK) throw SimulationError(fmt::format("METIS could not partition the graph (status {})", status));
  return {parts.begin(), parts.end()};
}

}  // namespace dagcast
