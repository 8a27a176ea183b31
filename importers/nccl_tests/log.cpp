#include "importers/nccl_tests/log.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <regex>
#include <sstream>

#include "core/error.hpp"
#include "core/io/files.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast::nccl_tests {
namespace {

using Words = std::vector<std::string>;

// Without the mark that mpirun --tag-output, srun --label or a container's log puts before each line.
Words words_of(const std::string& line) {
  constexpr std::size_t kLongestMark = 64;
  static const std::regex kMark(R"(^(\[[^\]]*\]<std(out|err)>:| *[0-9]+:|[0-9-]{10}T[0-9:.]+Z))");
  const std::string head = line.substr(0, kLongestMark);
  std::smatch mark;
  std::istringstream text(std::regex_search(head, mark, kMark) ? line.substr(mark.length()) : line);
  return {std::istream_iterator<std::string>(text), {}};
}

bool is_count(const std::string& word) { return word.find_first_not_of("0123456789") == std::string::npos; }

// `bus_share` is busbw over algbw. Versions differ in whether sendrecv prints an operation.
std::vector<Collective::Kind> kinds_with(double bus_share, double ranks, bool reduces, bool has_root) {
  using enum Collective::Kind;
  std::vector<Collective::Kind> kinds;
  for (const auto kind : {all_reduce, all_gather, reduce_scatter, all_to_all, broadcast, send}) {
    const bool fits_operation = kind == send || reduces == (kind == all_reduce || kind == reduce_scatter);
    if (fits_operation && has_root == (kind == broadcast) && std::abs(bus_share / sent_share({kind}, ranks) - 1) < 0.02)
      kinds.push_back(kind);
  }
  return kinds;
}

class LogReader {
 public:
  void read(Words words, int line) {
    if (from_time_ > 0 && keep_start_of_row(words)) return;
    words.insert(words.begin(), start_of_row_.begin(), start_of_row_.end());
    start_of_row_.clear();
    const auto place_of = [&](std::string_view word) {
      return static_cast<std::size_t>(std::ranges::find(words, word) - words.begin());
    };
    if (words.size() < 3) return;
    if (words[0] != "#") {
      if (from_time_ > 0 && is_count(words[0]) && is_count(words[1])) read_row(words);
    } else if (words.size() == 5 && words[3] == "starting:") {
      begin(line).program = words[4];
    } else if (words[1] == "nThread") {
      begin(line);
    } else if (words[1] == "Rank" && place_of("on") + 1 < words.size()) {
      Run& run = begin(line);
      run.hosts.push_back(words[place_of("on") + 1]);
    } else if (words[1] == "size" && place_of("time") < words.size() && !runs_.empty()) {
      from_time_ = words.size() - place_of("time");
    }
  }

  std::vector<Run> runs() && {
    std::erase_if(runs_, [](const Run& run) { return run.timings.empty(); });
    return std::move(runs_);
  }

 private:
  Run& begin(int line) {
    if (runs_.empty() || from_time_ > 0) runs_.push_back({line});
    from_time_ = 0;
    return runs_.back();
  }

  // The columns before the time differ by version and by collective, and some may be blank.
  void read_row(const Words& words) {
    constexpr std::size_t kLeastBefore = 3;
    if (words.size() < from_time_ + kLeastBefore) reject("the row is cut short");
    const std::size_t time = words.size() - from_time_;
    const Timing timing{parse_number(words[0]), 1e-6 * parse_number(words[time])};
    if (timing.time_s <= 0) reject("a time must be above zero");
    Run& run = runs_.back();
    if (timing.size_bytes > 0) run.timings.push_back(timing);
    run.is_checked_in_place = words.back() != "N/A";
    // The largest rate has the most digits.
    const double rate = parse_number(words[time + 1]);
    if (run.kinds.empty() || rate >= largest_rate_) {
      largest_rate_ = rate;
      const bool reduces = time > 3 && words[3] != "none" && words[3] != "-1" && !is_count(words[3]);
      run.kinds = kinds_with(parse_number(words[time + 2]) / rate, static_cast<double>(run.hosts.size()), reduces,
                             time > 3 && is_count(words[time - 1]));
    }
  }

  // A row's sizes are printed before it runs, so "host:pid:thread [gpu] NCCL INFO ..." may cut it in two.
  bool keep_start_of_row(const Words& words) {
    const auto own = std::ranges::find(words, "NCCL");
    if (own == words.end() || own - words.begin() < 2) return false;
    start_of_row_.insert(start_of_row_.end(), words.begin(), own - 2);
    for (const std::string& host : runs_.back().hosts) {
      const std::size_t place = own[-2].find(host + ':');
      if (place == std::string::npos) continue;
      if (place > 0) start_of_row_.push_back(own[-2].substr(0, place));
      break;
    }
    if (!start_of_row_.empty() && !is_count(start_of_row_.front())) start_of_row_.clear();
    return true;
  }

  Words start_of_row_;
  double largest_rate_ = 0;
  std::vector<Run> runs_;
  std::size_t from_time_ = 0;  // the columns from the first time on; 0 before the table
};

}  // namespace

std::vector<Run> read_runs(const std::string& path) {
  LogReader reader;
  int number = 0;
  for (const std::string& line : split(read_file(path), '\n')) {
    ++number;
    with_place([&] { return fmt::format("{}:{}", path, number); }, [&] { reader.read(words_of(line), number); });
  }
  return std::move(reader).runs();
}

std::optional<Collective::Kind> kind_named_in(const std::string& text) {
  using enum Collective::Kind;
  std::string letters = lower_case(text);
  std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-'; });
  for (const auto& [name, kind] : {std::pair("allreduce", all_reduce), std::pair("allgather", all_gather),
                                   std::pair("reducescatter", reduce_scatter), std::pair("alltoall", all_to_all),
                                   std::pair("broadcast", broadcast), std::pair("sendrecv", send)}) {
    if (letters.find(name) != std::string::npos) return kind;
  }
  return std::nullopt;
}

}  // namespace dagcast::nccl_tests
