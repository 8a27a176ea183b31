// StarPU's tasks.rec, as starpu_fxt_tool writes it or as StarVZ turns it into CSV. Times are in milliseconds. An entry
// without a start never ran: it is one of StarPU's own empty tasks, through which dependencies pass.

#include <algorithm>
#include <set>

#include "core/graph/graph_builder.hpp"
#include "core/io/csv.hpp"
#include "core/io/input_file.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "importers/importer.hpp"
#include "importers/task_order.hpp"

namespace dagcast {
namespace {

// Through a barrier every task would get an edge to every other. Once the edges outgrow the trace, an empty task that
// gathers many becomes a task of no time.
constexpr std::size_t kMostPassedOn = 64;
constexpr std::size_t kEdgesPerEntry = 200;

using Fields = std::map<std::string, std::string, std::less<>>;

struct Entry {
  std::string rank;
  std::string job;
  std::string name;
  std::string footprint;
  std::vector<std::string> awaited;
  std::optional<double> submitted_ms;
  std::optional<double> start_ms;
  double end_ms = 0;
  std::int32_t priority = 0;
  std::string worker;
  bool is_on_gpu = false;
  std::vector<std::string> end_awaited;  // its successors wait for these too
  std::vector<std::string> commuted;     // the handles on which it takes turns with others
};

std::string text_of(const Fields& fields, std::string_view key) {
  const auto field = fields.find(key);
  return field == fields.end() || field->second == "NA" ? "" : field->second;
}

std::optional<double> number_of(const Fields& fields, std::string_view key) {
  const std::string text = text_of(fields, key);
  if (text.empty()) return std::nullopt;
  return with_place([&] { return std::string(key); }, [&] { return parse_number(text); });
}

std::vector<std::string> words_of(const Fields& fields, std::string_view key) {
  std::vector<std::string> words = split(text_of(fields, key), ' ');
  std::erase(words, "");
  return words;
}

void add_entry(std::vector<Entry>& entries, const Fields& fields) {
  if (text_of(fields, "JobId").empty() || !text_of(fields, "Control").empty()) return;
  Entry entry{text_of(fields, "MPIRank"),    text_of(fields, "JobId"),      text_of(fields, "Name"),
              text_of(fields, "Footprint"),  words_of(fields, "DependsOn"), number_of(fields, "SubmitTime"),
              number_of(fields, "StartTime")};
  entry.end_awaited = words_of(fields, "EndDependencies");
  const std::vector<std::string> handles = words_of(fields, "Handles");
  const std::vector<std::string> modes = words_of(fields, "Modes");
  for (std::size_t index = 0; index < std::min(handles.size(), modes.size()); ++index) {
    if (has_text(modes[index], "W") && has_text(modes[index], "C")) entry.commuted.push_back(handles[index]);
  }
  if (const std::size_t bar = entry.job.find('_'); bar != std::string::npos) entry.rank = entry.job.substr(0, bar);
  if (entry.name.empty()) entry.name = "task";
  if (entry.start_ms) {
    const std::optional<double> end_ms = number_of(fields, "EndTime");
    if (!end_ms) reject("job {} has a StartTime and no EndTime; is the file cut short?", entry.job);
    if (*end_ms < *entry.start_ms) reject("job {} ends before it starts", entry.job);
    if (entry.submitted_ms > end_ms) reject("job {} ends before it is submitted", entry.job);
    entry.end_ms = *end_ms;
  }
  entry.priority =
      static_cast<std::int32_t>(std::clamp<double>(number_of(fields, "Priority").value_or(0), -INT32_MAX, INT32_MAX));
  entry.worker = text_of(fields, "WorkerId");
  entry.is_on_gpu = number_of(fields, "MemoryNode").value_or(0) > 0;
  entries.push_back(std::move(entry));
}

// "Key: value" lines, with an empty line after each record, but for one that ends with its EndDependencies.
std::vector<Entry> read_records(const std::string& path) {
  std::vector<Entry> entries;
  InputFile file(path);
  Fields fields;
  std::string line;
  for (std::size_t number = 1; file.read_line(line); ++number) {
    const std::size_t colon = line.find(':');
    if (colon != std::string::npos) fields[line.substr(0, colon)] = trim(line.substr(colon + 1));
    if (trim(line).empty() || (line.starts_with("EndDependencies:") && fields.contains("MPIRank"))) {
      with_place([&] { return fmt::format("{}:{}", path, number); },
                 [&] { add_entry(entries, std::exchange(fields, {})); });
    } else if (colon == std::string::npos && !line.starts_with('#') && !line.starts_with('+')) {
      reject("{}:{}: expected 'Key: value', not {}; is the file cut short?", path, number, quote(line));
    }
  }
  if (!fields.empty() && !fields.contains("MPIRank"))
    reject("{}: the last record is incomplete; is the file cut short?", path);
  with_place([&] { return std::string(path); }, [&] { add_entry(entries, fields); });
  return entries;
}

std::vector<Entry> read_table(const std::string& path) {
  const std::vector<CsvRow> rows = read_csv(path);
  std::vector<Entry> entries;
  for_each_record(path, rows, "; is the file cut short?", [&](const CsvRow& row) {
    Fields fields;
    for (std::size_t column = 0; column < row.size(); ++column) fields[rows[0][column]] = row[column];
    add_entry(entries, fields);
  });
  return entries;
}

class TraceGraph {
 public:
  TraceGraph(std::vector<Entry> entries, bool honours_submission)
      : entries_(std::move(entries)), honours_submission_(honours_submission) {
    std::ranges::stable_sort(
        entries_, {}, [](const Entry& entry) { return entry.submitted_ms.value_or(entry.start_ms.value_or(0)); });
    for (const Entry& entry : entries_) {
      if (!entry.start_ms) continue;
      ranks_.insert(entry.rank);
      start_ms_ = std::min(start_ms_, entry.submitted_ms.value_or(*entry.start_ms));
      end_ms_ = std::max(end_ms_, entry.end_ms);
      auto& [total_ms, count] = totals_[{entry.name, entry.footprint, entry.is_on_gpu}];
      total_ms += entry.end_ms - *entry.start_ms;
      ++count;
      ++executed_;
    }
    if (executed_ == 0) reject("no entry has a StartTime and an EndTime, so there are no durations");
    for (const Entry& entry : entries_) {
      if (entry.start_ms) workers_[group_of(entry, entry.is_on_gpu)].insert(entry.worker);
    }
  }

  Imported build() && {
    const std::vector<std::vector<TaskId>> parents = find_parents();
    std::vector<std::size_t> children(entries_.size());
    for (const std::vector<TaskId>& own : parents) {
      for (const TaskId parent : own) ++children[parent];
    }
    std::size_t edges = 0;
    std::vector<std::vector<TaskId>> stands_for(entries_.size());  // its own task, or those that it passes on
    for (const TaskId index : submission_order(parents, [&](TaskId entry) { return "job " + entries_[entry].job; })) {
      std::set<TaskId> awaited;
      for (const TaskId parent : parents[index]) awaited.insert(stands_for[parent].begin(), stands_for[parent].end());
      edges += awaited.size() * (entries_[index].start_ms ? 1 : std::max<std::size_t>(1, children[index]));
      if (!entries_[index].start_ms && (awaited.size() <= kMostPassedOn || edges <= kEdgesPerEntry * entries_.size())) {
        stands_for[index].assign(awaited.begin(), awaited.end());
        continue;
      }
      stands_for[index] = {add_task(entries_[index])};
      for (const TaskId before : awaited) builder_.add_dependency(before, stands_for[index][0]);
    }
    return report();
  }

 private:
  std::string group_of(const Entry& entry, bool on_gpu) const {
    return (ranks_.size() > 1 ? "rank" + entry.rank + "_" : "") + (on_gpu ? "gpu" : "cpu");
  }

  // Job ids repeat across ranks, unless they have their rank in front.
  std::vector<std::vector<TaskId>> find_parents() {
    const auto key = [](const Entry& entry, const std::string& job) {
      return has_text(job, "_") ? job : entry.rank + "_" + job;
    };
    std::unordered_map<std::string, TaskId> ids;
    for (TaskId id = 0; id < entries_.size(); ++id) {
      const auto [known, is_new] = ids.emplace(key(entries_[id], entries_[id].job), id);
      if (!is_new && entries_[known->second].start_ms && entries_[id].start_ms)
        reject("job {} ran twice; for several ranks the file needs their MPIRank", entries_[id].job);
      if (entries_[id].start_ms) known->second = id;
    }
    std::vector<std::vector<TaskId>> parents(entries_.size());
    for (const Entry& entry : entries_) {
      for (const std::string& job : entry.awaited) {
        const auto parent = ids.find(key(entry, job));
        if (parent == ids.end()) {
          ++lost_dependencies_;
          continue;
        }
        const TaskId own = ids.at(key(entry, entry.job));
        parents[own].push_back(parent->second);
        for (const std::string& further : entries_[parent->second].end_awaited) {
          if (const auto other = ids.find(key(entry, further)); other != ids.end() && other->second != own)
            parents[own].push_back(other->second);
        }
      }
    }
    return parents;
  }

  TaskId add_task(const Entry& entry) {
    Operation operation{.kernel = entry.name};
    if (entry.start_ms) {
      operation.times = {{group_of(entry, entry.is_on_gpu), (entry.end_ms - *entry.start_ms) / 1e3}};
      const auto other = totals_.find({entry.name, entry.footprint, !entry.is_on_gpu});
      if (other != totals_.end() && workers_.contains(group_of(entry, !entry.is_on_gpu)))
        operation.times.push_back(
            {group_of(entry, !entry.is_on_gpu), other->second.first / other->second.second / 1e3});
    } else {
      for (const auto& group : workers_) operation.times.push_back({group.first, 0});
    }
    const Task task{builder_.operation(std::move(operation)), entry.start_ms ? entry.priority : INT32_MAX,
                    builder_.label(entry.name + "." + entry.job)};
    std::vector<Access> accesses;
    for (const std::string& handle : entry.commuted) {
      const auto [datum, is_new] = commuted_.try_emplace({entry.rank, handle});
      if (is_new) datum->second = builder_.add_datum({0, builder_.label(handle)});
      accesses.push_back({datum->second, AccessMode::accumulate});
    }
    const TaskId id = builder_.add_task(task, accesses);
    if (honours_submission_ && entry.submitted_ms)
      builder_.submit_no_earlier(id, std::max(0.0, *entry.submitted_ms - start_ms_) / 1e3);
    return id;
  }

  Imported report() {
    Recording recording{(end_ms_ - start_ms_) / 1e3};
    std::vector<std::string> groups;
    for (const auto& [group, ids] : workers_) {
      recording.workers.emplace_back(group, ids.size());
      groups.push_back(fmt::format("{} {}", ids.size(), group));
    }
    builder_.set_recording(recording);
    if (ranks_.size() > 1)
      builder_.warn("tasks.rec holds no MPI messages, so the ranks do not wait for each other here");
    if (std::ranges::any_of(entries_, [](const Entry& entry) { return entry.start_ms && entry.is_on_gpu; }))
      builder_.warn("the trace's transfers to and from the GPUs are not replayed");
    if (lost_dependencies_ > 0)
      builder_.warn(fmt::format("{} dependencies name jobs that the file lacks, and are dropped; is it cut short?",
                                lost_dependencies_));
    return {
        .graph = std::move(builder_).build(),
        .found = {fmt::format("{} tasks that ran, and {} entries that did not", executed_, entries_.size() - executed_),
                  fmt::format("workers: {}; {} from the first submission to the last end", join(groups),
                              format_seconds(recording.time_s))},
        .assumed = {honours_submission_ ? "no task is submitted before its recorded date; submission=false lifts that"
                                        : "all tasks are submitted at once",
                    "the machine has only the workers that ran a task; one on a memory node above 0 is a GPU",
                    "a task may run on the other kind of worker if a like one did, in the mean time of those"}};
  }

  std::vector<Entry> entries_;
  bool honours_submission_;
  GraphBuilder builder_;
  std::set<std::string> ranks_;
  std::map<std::pair<std::string, std::string>, DataId> commuted_;  // by rank and handle
  std::map<std::string, std::set<std::string>> workers_;
  std::map<std::tuple<std::string, std::string, bool>, std::pair<double, double>> totals_;
  double start_ms_ = std::numeric_limits<double>::infinity();
  double end_ms_ = -std::numeric_limits<double>::infinity();
  std::size_t executed_ = 0;
  std::size_t lost_dependencies_ = 0;
};

bool is_table(std::string_view first_line) {
  return !first_line.starts_with('#') && has_text(first_line, "JobId") && has_text(first_line, ",") &&
         !has_text(first_line, ":");
}

bool lists_data(std::string_view head) { return head.starts_with("Handle,"); }

Imported read(const std::string& path, const Options& options) {
  std::string first_line;
  InputFile(path).read_line(first_line);
  if (lists_data(first_line)) reject("{}: this lists a StarPU run's data and no tasks; give its rec.tasks.csv", path);
  std::vector<Entry> entries = is_table(first_line) ? read_table(path) : read_records(path);
  const bool honours_submission = options.parse("submission", parse_boolean);
  return with_place([&] { return std::string(path); },
                    [&] { return TraceGraph(std::move(entries), honours_submission).build(); });
}

bool recognises(const std::string& /*path*/, std::string_view head) {
  return lists_data(head) || is_table(head.substr(0, head.find('\n'))) || head.starts_with("JobId: ") ||
         has_text(head, "\nJobId: ");
}

}  // namespace

ImporterInfo starpu_tasks_importer() {
  return {"starpu-tasks",
          "StarPU's tasks.rec, raw or as StarVZ's CSV",
          {{"submission", "true", "whether tasks wait for their recorded dates of submission"}},
          recognises,
          read};
}

}  // namespace dagcast
