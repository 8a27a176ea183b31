#pragma once

#include <map>
#include <vector>

#include "importers/kineto/profile.hpp"

namespace dagcast::kineto {

/// Work on a GPU, and what the replay knows of it.
struct Queued : GpuWork {
  std::size_t stream_index = 0;
  std::size_t position = 0;
  const Span* call = nullptr;  // that launched it, if the trace has it
  TaskId task = kNoId;
  bool overlaps = false;  // it began before the one ahead of it ended, and counts from that end
};

/// Its work runs in order. The replay has made tasks of the first `launched`.
struct Stream {
  std::vector<Queued> work;
  std::size_t launched = 0;
  std::vector<TaskId> awaited_by_next;

  const Queued* last() const { return launched > 0 ? &work[launched - 1] : nullptr; }
  /// The last launched that had ended by that date, or null.
  const Queued* last_ended_by(double date_us) const;
  /// The last that was launched before that call, or null.
  const Queued* last_launched_before(std::int64_t correlation) const;
};

/// The GPU work that ends after the profile's start, by stream.
struct Streams {
  explicit Streams(const Profile& profile);

  /// Null if it has no work.
  Stream* find(std::int64_t device, std::int64_t stream);

  std::vector<Stream> all;
  std::map<std::pair<std::int64_t, std::int64_t>, std::size_t> indices;
  /// The usual pause between two pieces of work that were both waiting on a stream.
  double turnaround_us = 0;
};

}  // namespace dagcast::kineto
