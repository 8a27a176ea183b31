// The host's time is cut into tasks at each call that launches or waits. Time that a call spent waiting for the GPU is
// taken out and becomes a dependency. GPU work follows its launch and its stream. Only a wait that nothing
// explains is kept as it was recorded.

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/graph/graph_builder.hpp"
#include "core/units.hpp"
#include "importers/kineto/converters.hpp"
#include "importers/kineto/streams.hpp"

namespace dagcast::kineto {
namespace {

// The two clocks disagree a little, so work may seem to end just after the call that waited for it.
constexpr double kClockSkewUs = 3;
constexpr double kLargestClockSkewUs = 200;
// A launch takes up to this long to reach an idle GPU.
constexpr double kLaunchLatencyUs = 25;
// A host that is silent for this long, and goes on just as its GPU runs dry, was polling.
constexpr double kShortestPollUs = 1000;
// A start that is this much later than its launch and its stream allow had another cause.
constexpr double kUnexplainedUs = 10;
constexpr double kLongestHandOverUs = 100;  // from one stream to another that waits for it
// Launches block when about a thousand are outstanding.
constexpr std::size_t kFullQueue = 512;

using Awaited = std::vector<const Queued*>;

bool is_blocking_copy(std::string_view call) { return has_text(call, "Memcpy") && !has_text(call, "Async"); }

/// What the replays of a trace's processes add up to.
struct Tally {
  std::array<std::size_t, 3> work{};  // by kind
  std::size_t streams = 0;
  std::size_t threads = 0;
  std::size_t launches = 0;
  std::size_t waits = 0;
  std::size_t polls = 0;
  std::size_t uncalled = 0;
  double end_us = 0;
  double turnaround_us = 0;
  double unexplained_us = 0;  // on the stream that has the most
  bool has_unrecorded_waits = false;
};

/// Adds one process's tasks.
class ReplayGraph {
 public:
  ReplayGraph(const Profile& profile, GraphBuilder& builder, Tally& tally)
      : profile_(profile), streams_(profile), builder_(builder), tally_(tally), latest_{kNoId, profile.start_us} {
    for (const SyncRecord& sync : profile.syncs) syncs_[sync.correlation] = &sync;
    for (Stream& stream : streams_.all) {
      for (Queued& work : stream.work) {
        if (work.call != nullptr && work.call->end_us > profile.start_us) {
          launches_[work.call].push_back(&work);
        } else {
          uncalled_.push_back(&work);
        }
      }
    }
    const auto start_us = [](const Queued* work) { return work->start_us; };
    std::ranges::stable_sort(uncalled_, {}, start_us);
    for (auto& entry : launches_) std::ranges::stable_sort(entry.second, {}, start_us);
  }

  void build() && {
    add_work_from_before();
    auto next_uncalled = uncalled_.begin();
    const auto add_uncalled_until = [&](double date_us) {
      for (; next_uncalled != uncalled_.end() && (*next_uncalled)->start_us <= date_us; ++next_uncalled)
        launch(**next_uncalled, latest_by((*next_uncalled)->start_us), kNoId);
    };
    for (const Span& call : profile_.calls) {
      add_uncalled_until(call.start_us);
      if (call.end_us > profile_.start_us) add_call(call);
    }
    add_uncalled_until(std::numeric_limits<double>::infinity());
    add_host_task("end", kNoId, profile_.end_us, profile_.end_us, {});
    add_to_tally();
  }

 private:
  /// A task of the host, and the recorded date at which it ended.
  struct Mark {
    TaskId task = kNoId;
    double date_us = 0;
  };

  // What was launched before the trace began is already waiting.
  void add_work_from_before() {
    std::int64_t first_call = std::numeric_limits<std::int64_t>::max();
    for (const auto& entry : launches_) first_call = std::min(first_call, entry.first->correlation);
    for (Queued* work : uncalled_) {
      if (work->correlation < first_call) launch(*work, latest_, kNoId);
    }
  }

  // The threads of one process take turns, as the main one does with autograd's, so each task follows the latest of
  // any.
  Mark latest_by(double date_us) {
    for (; !pending_.empty() && pending_.begin()->first <= date_us; pending_.erase(pending_.begin())) {
      if (pending_.begin()->first >= latest_.date_us) latest_ = {pending_.begin()->second, pending_.begin()->first};
    }
    return latest_;
  }

  TaskId add_task(const std::string& name, Operation operation, const std::vector<TaskId>& awaited) {
    Label label{builder_.stem(name), {builder_.next_task(), kNoId, kNoId}};
    const TaskId task = builder_.add_task({builder_.operation(std::move(operation)), 0, label}, {});
    for (auto before = awaited.begin(); before != awaited.end(); ++before) {
      if (*before != kNoId && std::find(awaited.begin(), before, *before) == before)
        builder_.add_dependency(*before, task);
    }
    return task;
  }

  // Whole nanoseconds are as fine as any trace, and let like tasks share an operation.
  static double seconds(double time_us) { return std::round(std::max(0.0, time_us) * 1e3) / 1e9; }

  /// The thread's time up to `end_us`, from the latest end of all that it had to wait for by `start_us`.
  Mark add_host_task(const std::string& name, std::uint32_t thread, double start_us, double end_us,
                     const Awaited& awaited) {
    const Mark other = latest_by(start_us);
    Mark& own = threads_.try_emplace(thread, Mark{kNoId, profile_.start_us}).first->second;
    std::vector<TaskId> before{own.task, other.task};
    double from_us = std::max(own.date_us, other.date_us);
    for (const Queued* work : awaited) {
      before.push_back(work->task);
      from_us = std::max(from_us, std::min(work->end_us, end_us));
    }
    own = {add_task(name, {.kernel = "host", .times = {{"cpu", seconds(end_us - from_us)}}}, before),
           std::max(end_us, own.date_us)};
    pending_.emplace(own.date_us, own.task);
    return own;
  }

  // The thread works until the call starts, waits, and then spends the rest of the call. Only that last part lies after
  // the wait; work that had ended before the call is awaited there too, in case it is slower in another run.
  Mark add_wait(const Span& call, double end_us, const Awaited& awaited) {
    const std::string& name = profile_.names[call.name];
    if (awaited.empty()) return add_host_task(name, call.thread, call.start_us, end_us, {});
    ++tally_.waits;
    add_host_task("host", call.thread, call.start_us, call.start_us, {});
    return add_host_task(name, call.thread, call.start_us, end_us, awaited);
  }

  void add_call(const Span& call) {
    const std::string& name = profile_.names[call.name];
    if (const auto launched = launches_.find(&call); launched != launches_.end()) {
      add_launch(call, launched->second);
    } else if (call.start_us >= profile_.end_us) {
      return;
    } else if (has_text(name, "StreamWaitEvent")) {
      add_stream_wait(call);
    } else if (has_text(name, "Synchronize") || (has_text(name, "Free") && !has_text(name, "Async")) ||
               is_blocking_copy(name)) {
      add_wait(call, std::min(call.end_us, profile_.end_us), awaited_by_sync(call));
    }
  }

  Awaited ended_on_each_stream(double date_us) const {
    Awaited ended;
    for (const Stream& stream : streams_.all) {
      // The last work may seem to outlast the call only because the GPU's clock is late.
      const Queued* last = stream.last();
      const Queued* work = last != nullptr && last->end_us <= date_us + kLargestClockSkewUs
                               ? last
                               : stream.last_ended_by(date_us + kClockSkewUs);
      if (work != nullptr) ended.push_back(work);
    }
    return ended;
  }

  const Queued* recorded_event(const SyncRecord& sync) {
    const Stream* stream = streams_.find(sync.device, sync.awaited_stream);
    return stream == nullptr ? nullptr : stream->last_launched_before(sync.awaited_record);
  }

  // Without a record of what a stream or an event was, it is taken for the work that ended nearest to the call's end.
  Awaited awaited_by_sync(const Span& call) {
    const std::string& name = profile_.names[call.name];
    Awaited ended = ended_on_each_stream(call.end_us);
    if (ended.empty() || (!has_text(name, "Stream") && !has_text(name, "Event"))) return ended;
    if (const auto record = syncs_.find(call.correlation); record != syncs_.end()) {
      const Stream* stream = streams_.find(record->second->device, record->second->stream);
      const Queued* work = stream != nullptr ? stream->last() : recorded_event(*record->second);
      if (work != nullptr) return {work};
    }
    return {
        *std::ranges::min_element(ended, {}, [&](const Queued* work) { return std::abs(work->end_us - call.end_us); })};
  }

  void add_stream_wait(const Span& call) {
    const auto record = syncs_.find(call.correlation);
    if (record != syncs_.end() && record->second->awaited_stream >= 0) {
      Stream* waiting = streams_.find(record->second->device, record->second->stream);
      const Queued* event = recorded_event(*record->second);
      if (waiting != nullptr && event != nullptr) waiting->awaited_by_next.push_back(event->task);
      return;
    }
    has_unrecorded_waits_ = true;
    Awaited& suspects = suspects_[call.thread];
    suspects.clear();
    for (const Stream& stream : streams_.all) {
      if (stream.last() != nullptr) suspects.push_back(stream.last());
    }
  }

  // A host may wait by polling memory or an event, which no call shows.
  void infer_poll(const Span& call) {
    const Mark own = latest_by(call.start_us);
    if (call.start_us - own.date_us < kShortestPollUs) return;
    for (const Stream& stream : streams_.all) {
      const Queued* work = stream.last();
      if (work == nullptr || std::abs(work->end_us - call.start_us) > kUnexplainedUs * 2) continue;
      ++tally_.polls;
      add_host_task("poll", call.thread, call.start_us, call.start_us, {work});
      return;
    }
  }

  void add_launch(const Span& call, const std::vector<Queued*>& launched) {
    infer_poll(call);
    Queued& first = *launched.front();
    Stream& stream = streams_.all[first.stream_index];
    if (first.position > stream.launched)
      launch(stream.work[first.position - 1], Mark{kNoId, profile_.start_us}, kNoId);
    // A copy from or to pageable memory, or a synchronous one, holds its caller at least until it starts.
    const std::string& name = profile_.names[call.name];
    const bool blocks =
        first.start_us < call.end_us && (is_blocking_copy(name) || has_text(profile_.names[first.name], "Pageable"));
    Awaited awaited;
    const Queued* ended = stream.last_ended_by(call.end_us);
    if (blocks && stream.last() != nullptr) awaited = {stream.last()};
    if (ended != nullptr && ended->end_us > call.start_us + kUnexplainedUs &&
        first.position >= ended->position + kFullQueue)
      awaited = {ended};
    const double issued_us = std::clamp(blocks ? first.start_us : call.end_us, call.start_us, call.end_us);
    const Mark issued = add_wait(call, issued_us, awaited);
    for (Queued* work : launched) launch(*work, issued, call.thread);
    if (blocks)
      add_host_task(name, call.thread, issued_us, call.end_us,
                    first.end_us <= call.end_us + kClockSkewUs ? Awaited{&first} : Awaited{});
  }

  // Also makes tasks of any earlier work on its stream.
  void launch(const Queued& target, Mark issued, std::uint32_t thread) {
    Stream& stream = streams_.all[target.stream_index];
    while (stream.launched <= target.position) {
      Queued& work = stream.work[stream.launched];
      std::vector<TaskId> awaited = std::exchange(stream.awaited_by_next, {});
      awaited.push_back(issued.task);
      if (stream.last() != nullptr) awaited.push_back(stream.last()->task);
      infer_stream_waits(work, std::max(issued.date_us, stream.last() != nullptr ? stream.last()->end_us : 0), thread,
                         awaited);
      if (!launches_.empty()) keep_unexplained_wait(work, issued.date_us, awaited);
      const std::string& name = profile_.names[work.name];
      const double time_s = seconds(work.end_us - work.start_us + (work.overlaps ? 0 : streams_.turnaround_us));
      work.task = add_task(
          name, {.kernel = name, .times = {{"gpu", time_s}}, .is_fixed = work.kind != GpuWork::Kind::kernel}, awaited);
      recorded_ends_us_[work.task] = work.end_us;
      ++stream.launched;
    }
  }

  // Work may start late for a cause that the trace lacks: another process on the GPU, or work from before the trace.
  void keep_unexplained_wait(const Queued& work, double issued_us, std::vector<TaskId>& awaited) {
    double ready_us = issued_us;
    for (const TaskId task : awaited) {
      if (const auto end = recorded_ends_us_.find(task); end != recorded_ends_us_.end())
        ready_us = std::max(ready_us, end->second);
    }
    if (work.start_us - ready_us <= kLaunchLatencyUs) return;
    const double wait_us = work.start_us - ready_us - streams_.turnaround_us;
    tally_.unexplained_us = std::max(tally_.unexplained_us, unexplained_us_[work.stream_index] += wait_us);
    awaited = {add_task("unexplained wait",
                        {.kernel = "unexplained wait", .times = {{"gpu", seconds(wait_us)}}, .is_fixed = true},
                        awaited)};
  }

  // Older traces do not say which streams a cudaStreamWaitEvent joins. The thread's next work is taken to wait for what
  // other streams had then and finished in time, and work that starts late for what ended just before it.
  void infer_stream_waits(const Queued& work, double explained_us, std::uint32_t thread, std::vector<TaskId>& awaited) {
    for (const Queued* suspect : std::exchange(suspects_[thread], {})) {
      if (suspect->end_us <= work.start_us) awaited.push_back(suspect->task);
    }
    // Nor does any trace give the edges of a CUDA graph.
    const bool is_in_graph = work.call != nullptr && has_text(profile_.names[work.call->name], "Graph");
    if ((!has_unrecorded_waits_ && !is_in_graph && thread != kNoId) || work.start_us < explained_us + kUnexplainedUs)
      return;
    const Queued* cause = nullptr;
    for (const Stream& stream : streams_.all) {
      const Queued* other = stream.last_ended_by(work.start_us);
      if (other != nullptr && other->end_us > (cause != nullptr ? cause->end_us : explained_us)) cause = other;
    }
    if (cause != nullptr && work.start_us < cause->end_us + kLongestHandOverUs) awaited.push_back(cause->task);
  }

  void add_to_tally() {
    for (const Stream& stream : streams_.all) {
      for (const Queued& work : stream.work) {
        tally_.end_us = std::max(tally_.end_us, work.end_us);
        ++tally_.work.at(static_cast<std::size_t>(work.kind));
      }
    }
    tally_.streams += streams_.all.size();
    tally_.threads += std::max<std::size_t>(1, threads_.size() - 1);
    tally_.launches += launches_.size();
    tally_.uncalled += uncalled_.size();
    tally_.turnaround_us = std::max(tally_.turnaround_us, streams_.turnaround_us);
    tally_.has_unrecorded_waits |= has_unrecorded_waits_;
  }

  const Profile& profile_;
  Streams streams_;
  GraphBuilder& builder_;
  Tally& tally_;
  std::unordered_map<TaskId, double> recorded_ends_us_;  // of GPU work
  std::map<std::size_t, double> unexplained_us_;         // by stream
  std::unordered_map<const Span*, std::vector<Queued*>> launches_;
  std::unordered_map<std::int64_t, const SyncRecord*> syncs_;
  std::vector<Queued*> uncalled_;
  std::map<std::uint32_t, Mark> threads_;
  std::map<std::uint32_t, Awaited> suspects_;  // by thread, since its last wait of one stream for another
  std::multimap<double, TaskId> pending_;      // host tasks, by their recorded ends
  Mark latest_;
  bool has_unrecorded_waits_ = false;
};

void warn_of_doubts(const std::vector<Profile>& processes, const Tally& tally, double time_s, GraphBuilder& builder) {
  for (const std::string& warning : processes.front().warnings) builder.warn(warning);
  if (tally.launches == 0) builder.warn("the trace has no launches, so only the order on each stream is known");
  if (processes.size() > 1)
    builder.warn(
        fmt::format("the trace merges {} processes; each is replayed alone, with its collectives' recorded times",
                    processes.size()));
  if (const double share = tally.unexplained_us / 1e6 / time_s; share >= 0.01) {
    builder.warn(fmt::format(
        "GPU work waits for {:.0f}% of the recorded time for causes that the trace does not show; those waits "
        "are kept, whatever the speedup",
        100 * share));
  }
  if (tally.polls > 0)
    builder.warn(fmt::format(
        "in {} of its silences the host goes on just as its GPU runs dry, and is taken to have polled for it",
        tally.polls));
}

}  // namespace

Imported as_workload(const std::vector<Profile>& processes) {
  const Profile& first = processes.front();
  GraphBuilder builder;
  Tally tally{.end_us = first.end_us};
  for (const Profile& process : processes) ReplayGraph(process, builder, tally).build();
  if (tally.streams == 0) reject("all its GPU work ends before the first step");

  const double time_s = std::round((tally.end_us - first.start_us) * 1e3) / 1e9;
  builder.set_recording(
      {time_s,
       {{"cpu", static_cast<std::uint32_t>(tally.threads)}, {"gpu", static_cast<std::uint32_t>(tally.streams)}}});
  warn_of_doubts(processes, tally, time_s, builder);
  Imported report{.graph = std::move(builder).build()};
  report.found = {
      fmt::format("{} steps, over {}", first.steps, format_seconds(time_s)),
      fmt::format("{} kernels, {} copies to or from the host and {} collectives, on {} streams", tally.work[0],
                  tally.work[1], tally.work[2], tally.streams),
      fmt::format("{} launches and {} waits for the GPU, from {} threads", tally.launches, tally.waits, tally.threads)};
  report.assumed = {
      "a cpu worker for each thread, and a gpu worker for each stream",
      "collectives, and copies to or from the host, keep their times whatever devices.gpu.speedup is",
      fmt::format("each piece of GPU work takes {:.2f} us more: the trace's mean pause between two that wait",
                  tally.turnaround_us)};
  if (tally.has_unrecorded_waits)
    report.assumed.emplace_back("which stream waits for which is inferred from the recorded order");
  if (tally.uncalled > 0)
    report.assumed.push_back(
        fmt::format("{} pieces of GPU work have no launch in the trace, and follow their stream", tally.uncalled));
  return report;
}

}  // namespace dagcast::kineto
