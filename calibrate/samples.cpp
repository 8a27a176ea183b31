#include "calibrate/samples.hpp"

#include <sstream>

#include "calibrate/fitting/robust_statistics.hpp"
#include "calibrate/portable/sample_log.hpp"
#include "core/error.hpp"
#include "core/io/files.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {
namespace {

void add_line(Samples& samples, std::string_view line) {
  if (line.empty() || line.starts_with('#') || line.starts_with("done ") || line.ends_with(kSamplesHeader)) return;
  const std::size_t equals = line.find(" = ");
  if (equals == std::string_view::npos) reject("expected NAME = VALUES, not {}", quote(line));
  const std::string name(line.substr(0, equals));
  const std::string value(line.substr(equals + 3));
  if (name.starts_with("note ")) {
    std::string& note = samples.notes[name.substr(5)];
    if (name.ends_with(" hardware") && !note.empty() && note != value)
      reject("these samples are of {}, and earlier ones of {}", quote(value), quote(note));
    note = value;
    return;
  }
  std::vector<double>& batch = samples.series[name].emplace_back();
  std::istringstream words(value);
  for (std::string word; words >> word;) {
    batch.push_back(parse_number(word));
    if (batch.back() < 0) reject("a sample cannot be negative");
  }
}

}  // namespace

void Samples::add_lines(const std::string& text, const std::string& origin) {
  std::size_t number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    with_place([&] { return fmt::format("{}:{}", origin, number); }, [&] { add_line(*this, trim(line)); });
  }
}

void Samples::add_file(const std::string& path) {
  const std::string text = read_file(path);
  if (!trim(std::string_view(text).substr(0, text.find('\n'))).ends_with(kSamplesHeader)) {
    reject("{}:1: this is not a file of samples, which starts with {}", path, quote(kSamplesHeader));
  }
  const std::size_t last_done = text.rfind("\ndone ");
  if (last_done == std::string::npos) reject("{}: no measurement in it was finished", path);
  const std::size_t end = std::min(text.size(), text.find('\n', last_done + 1));
  if (!trim(std::string_view(text).substr(end)).empty())
    warnings.push_back(path + ": the last measurement was cut off, and is left out");
  add_lines(text.substr(0, end), path);
}

std::optional<double> Samples::median(const std::string& name) const {
  const auto batches = series.find(name);
  return batches == series.end() ? std::nullopt : std::optional(quantile(pooled(batches->second), 0.5));
}

std::map<std::string, Batches> Samples::under(const std::string& words) const {
  std::map<std::string, Batches> found;
  const std::string start = words + " ";
  for (auto entry = series.lower_bound(start); entry != series.end() && entry->first.starts_with(start); ++entry) {
    found[entry->first.substr(start.size())] = entry->second;
  }
  return found;
}

std::string Samples::note(const std::string& name) const { return notes.contains(name) ? notes.at(name) : ""; }

}  // namespace dagcast
