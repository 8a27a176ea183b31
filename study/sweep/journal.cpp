#include "study/sweep/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <fstream>
#include <random>

#include "core/error.hpp"
#include "core/units.hpp"
#include "sim/json.hpp"

namespace dagcast {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOpening = R"({"key":")";
constexpr const char* kExtension = ".jsonl";

// Named by date, so that the latest failure of a run is read last.
int create_file(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  const auto date =
      std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch());
  const fs::path path = folder / fmt::format("{}-{:08x}{}", date.count(), std::random_device()(), kExtension);
  return open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

// A run that timed out is not settled if it may now take longer, nor is one that was pruned if its bound now passes.
RunRecord record_in(const Json& line, const RunSet& runs) {
  if (line.contains("bound_s")) {
    const double bound_s = line.at("bound_s");
    if (bound_s > runs.cutoff_s) return {RunStatus::pruned, "", {.lower_bound_s = bound_s}};
    if (!line.contains("result")) return {};
  }
  if (line.contains("result")) return {RunStatus::ok, "", line.at("result")};
  if (line.contains("cause")) return {RunStatus::failed, line.at("cause")};
  if (runs.timeout_s == 0 || runs.timeout_s > line.at("timeout_s").get<double>()) return {};
  return {RunStatus::timeout, "it took longer than the timeout of " + format_seconds(runs.timeout_s)};
}

}  // namespace

void Journal::turn_to(RunSet runs) {
  runs_ = std::move(runs);
  configurations_.clear();
  read_so_far_.clear();
  keys_.resize(runs_.configurations);
  statuses_.assign(runs_.run_count(), RunStatus::missing);
  for (std::size_t configuration = 0; configuration < keys_.size(); ++configuration) {
    keys_[configuration] = inputs_.key_of(runs_.request_of(configuration)) + (runs_.cutoff_s ? "-bounded" : "");
    configurations_.emplace(keys_[configuration], configuration);
  }
  catch_up();
}

Journal::~Journal() {
  if (file_ >= 0) close(file_);
}

std::size_t Journal::count(RunStatus status) const { return std::ranges::count(statuses_, status); }

void Journal::forget_failures() { std::ranges::replace(statuses_, RunStatus::failed, RunStatus::missing); }

void Journal::read(const fs::path& folder, Offsets& offsets,
                   const std::function<void(std::size_t, RunRecord&)>& visit) const {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == kExtension) offsets.try_emplace(entry.path());
  }
  for (auto& [path, offset] : offsets) {
    std::ifstream in(path, std::ios::binary);
    if (!in) reject("{}: cannot read: {}", path.string(), std::strerror(errno));
    in.seekg(offset);
    // A line without its end is still being written, or never will be.
    for (std::string text; std::getline(in, text) && !in.eof(); offset += std::ssize(text) + 1) {
      // A search reads the journal in each round, and most lines are not of that round.
      const std::string_view rest = std::string_view(text).substr(std::min(text.size(), kOpening.size()));
      auto [match, end] = configurations_.equal_range(rest.substr(0, rest.find('"')));
      if (match == end) continue;
      try {
        const Json line = Json::parse(text);
        const std::uint64_t repeat = line.at("seed").get<std::uint64_t>() - runs_.first_seed;
        for (; match != end && repeat < runs_.runs; ++match) {
          RunRecord record = record_in(line, runs_);
          visit(match->second * runs_.runs + repeat, record);
        }
      } catch (const Json::exception&) {
        continue;  // a damaged line only means that its run is done again
      }
    }
  }
}

void Journal::catch_up() {
  read(folder_, read_so_far_,
       [&](std::size_t run, RunRecord& record) { statuses_[run] = std::max(statuses_[run], record.status); });
}

void Journal::copy_from(const fs::path& study_folder) {
  Offsets offsets;
  if (!fs::is_directory(study_folder / kGridRuns))
    reject("{}: it has no folder '{}', so it is not the --out of a shard", study_folder.string(), kGridRuns);
  bool has_any = false;
  read(study_folder / kGridRuns, offsets, [&](std::size_t run, RunRecord& record) {
    has_any = true;
    if (record.status > statuses_[run]) append(run, record);
  });
  if (!has_any && !offsets.empty())
    reject("{}: its runs are of another study, other input files or another build of dagcast", study_folder.string());
}

void Journal::append(std::size_t run, const RunRecord& record) {
  Json line{{"key", keys_[run / runs_.runs]}, {"seed", runs_.first_seed + run % runs_.runs}};
  if (runs_.cutoff_s && record.status >= RunStatus::pruned) line["bound_s"] = record.result.lower_bound_s;
  if (record.status == RunStatus::ok) line["result"] = record.result;
  if (record.status == RunStatus::failed) line["cause"] = record.cause;
  if (record.status == RunStatus::timeout) line["timeout_s"] = runs_.timeout_s;
  if (file_ < 0) file_ = create_file(folder_);
  if (file_ < 0 || dprintf(file_, "%s\n", dump(line).c_str()) < 0) {
    const std::string cause = std::strerror(errno);
    reject("{}: cannot write: {}. {} finished runs are kept, and the same command resumes", folder_.string(), cause,
           count(RunStatus::ok));
  }
  statuses_[run] = record.status;
}

std::vector<RunRecord> Journal::read_all() const {
  std::vector<RunRecord> records(statuses_.size(), {RunStatus::missing, "it has not been run"});
  Offsets offsets;
  read(folder_, offsets, [&](std::size_t run, RunRecord& record) {
    if (record.status == statuses_[run] && record.status != RunStatus::missing && records[run].status != RunStatus::ok)
      records[run] = std::move(record);
  });
  return records;
}

}  // namespace dagcast
