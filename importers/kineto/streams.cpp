#include "importers/kineto/streams.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace dagcast::kineto {
namespace {

// A longer pause has a cause of its own.
constexpr double kLongestTurnaroundUs = 10;
// Older traces round both dates and durations.
constexpr double kRoundingUs = 1;

template <class Predicate>
const Queued* last_that(const Stream& stream, Predicate holds) {
  const auto end = std::partition_point(stream.work.begin(),
                                        stream.work.begin() + static_cast<std::ptrdiff_t>(stream.launched), holds);
  return end == stream.work.begin() ? nullptr : &*(end - 1);
}

}  // namespace

const Queued* Stream::last_ended_by(double date_us) const {
  return last_that(*this, [&](const Queued& one) { return one.end_us <= date_us; });
}

const Queued* Stream::last_launched_before(std::int64_t correlation) const {
  return last_that(*this, [&](const Queued& one) { return one.correlation < correlation; });
}

Streams::Streams(const Profile& profile) {
  std::unordered_map<std::int64_t, const Span*> calls;
  for (const Span& call : profile.calls) calls.emplace(call.correlation, &call);
  calls.erase(-1);
  std::vector<double> pauses_us;
  for (const GpuWork& work : profile.gpu_work) {
    if (work.end_us < profile.start_us) continue;
    const auto [index, is_new] = indices.try_emplace(work.stream, all.size());
    if (is_new) all.emplace_back();
    std::vector<Queued>& queue = all[index->second].work;
    const auto call = calls.find(work.correlation);
    Queued queued{work, index->second, queue.size(), call == calls.end() ? nullptr : call->second};
    queued.start_us = std::max(queued.start_us, profile.start_us);
    queued.overlaps = !queue.empty() && queued.start_us + kRoundingUs < queue.back().end_us;
    if (queued.overlaps) {
      queued.start_us = queue.back().end_us;
      queued.end_us = std::max(queued.end_us, queued.start_us);
    } else if (!queue.empty() && queued.call != nullptr && queued.call->end_us < queue.back().end_us) {
      if (const double pause_us = queued.start_us - queue.back().end_us; pause_us <= kLongestTurnaroundUs)
        pauses_us.push_back(pause_us);
    }
    queue.push_back(queued);
  }
  // A mean, since older traces round to whole microseconds.
  if (!pauses_us.empty())
    turnaround_us =
        std::max(0.0, std::accumulate(pauses_us.begin(), pauses_us.end(), 0.0) / static_cast<double>(pauses_us.size()));
}

Stream* Streams::find(std::int64_t device, std::int64_t stream) {
  const auto index = indices.find({device, stream});
  return index == indices.end() ? nullptr : &all[index->second];
}

}  // namespace dagcast::kineto
