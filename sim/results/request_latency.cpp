#include "sim/results/request_latency.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace dagcast {

std::optional<RequestsResult> summarise_requests(const TaskGraph& graph, std::span<const TaskSpan> spans) {
  std::vector<double> latencies_s;
  double first_arrival_s = std::numeric_limits<double>::infinity();
  double last_answer_s = 0;
  for (const ServedRequest& request : graph.annotations().requests) {
    latencies_s.push_back(spans[request.answer].end_s - request.arrival_s);
    first_arrival_s = std::min(first_arrival_s, request.arrival_s);
    last_answer_s = std::max(last_answer_s, spans[request.answer].end_s);
  }
  if (latencies_s.empty()) return std::nullopt;
  std::ranges::sort(latencies_s);
  const auto count = static_cast<double>(latencies_s.size());
  const auto percentile_s = [&](double percent) {
    return latencies_s[static_cast<std::size_t>(std::ceil(percent * count / 100)) - 1];
  };
  const double span_s = last_answer_s - first_arrival_s;
  return RequestsResult{latencies_s.size(),
                        span_s > 0 ? std::optional(count / span_s) : std::nullopt,
                        std::accumulate(latencies_s.begin(), latencies_s.end(), 0.0) / count,
                        percentile_s(50),
                        percentile_s(95),
                        percentile_s(99),
                        latencies_s.back()};
}

}  // namespace dagcast
