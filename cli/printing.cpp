#include "cli/printing.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "calibrate/portable/progress.hpp"
#include "core/options.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {

void print_table(const std::vector<Row>& rows, std::size_t text_columns) {
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line +=
          fmt::format(fmt::runtime(column < text_columns ? "{:<{}}  " : "{:>{}}  "), row[column], widths[column] + 1);
    }
    // A name from a file must not steer the terminal.
    fmt::print("{}\n", printable(line.substr(0, line.find_last_not_of(' ') + 1)));
  }
}

void print_paragraph(const std::string& text) {
  constexpr std::size_t kWidth = 110;
  std::size_t column = kWidth;
  for (const std::string& word : split(printable(text), ' ')) {
    const bool starts_line = column + 1 + word.size() > kWidth;
    fmt::print("{}{}", starts_line ? "\n" : " ", word);
    column = (starts_line ? 0 : column + 1) + word.size();
  }
  fmt::print("\n");
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) fmt::print(stderr, "dagcast: warning: {}\n", warning);
}

Listener make_listener(bool only_on_terminal) {
  const bool is_terminal = isatty(STDERR_FILENO) != 0;
  const auto bar = std::make_shared<std::optional<Progress>>();
  const auto progress = [=, shown = std::size_t{0}](std::size_t done, std::size_t total) mutable {
    if (only_on_terminal && !is_terminal) return;
    if (!*bar) bar->emplace(static_cast<double>(total));
    (*bar)->advance(static_cast<double>(done - std::exchange(shown, done)));
    (*bar)->start(fmt::format("{} of {} runs", done, total), 0);
    if (done < total) return;
    *bar = std::nullopt;
    shown = 0;
  };
  const auto note = [=](const std::string& text) {
    fmt::print(stderr, "{}dagcast: {}\n", is_terminal ? "\r\033[K" : "", printable(text));
  };
  return {progress, note};
}

void print_headline(const Analysis& analysis) {
  const bool is_estimate = std::ranges::any_of(analysis.configurations, &Summary::power_is_estimate);
  std::vector<Row> rows{{}};
  for (const Finding& finding : analysis.headline)
    rows.push_back({finding.subject,
                    finding.text + (is_estimate && finding.subject == "energy" && !finding.text.starts_with("unknown")
                                        ? " (from estimated power)"
                                        : "")});
  print_table(rows, 2);
}

Row state_columns() { return {"executing", "waiting for data", "(transfers", "memory)", "starved", "overhead"}; }

Row state_cells(const WorkerResult& times) {
  const double total_s = times.executing_s + times.waiting_for_data_s + times.starved_s + times.overhead_s;
  const auto share = [&](std::optional<double> time_s) { return time_s ? format_share(*time_s, total_s) : "unknown"; };
  return {share(times.executing_s),          share(times.waiting_for_data_s), share(times.waiting_for_transfers_s),
          share(times.waiting_for_memory_s), share(times.starved_s),          share(times.overhead_s)};
}

std::string describe_path(const CriticalPath& path) {
  const double total_s = path.executing_s + path.queued_s + path.stalled_s;
  return fmt::format("{} tasks: {} executing, {} queued, {} stalled", format_count(path.tasks),
                     format_share(path.executing_s, total_s), format_share(path.queued_s, total_s),
                     format_share(path.stalled_s, total_s));
}

std::string describe_overheads(const WorkerResult& times) {
  if (!times.overheads) return "unknown";
  std::vector<std::string> parts;
  for (std::size_t cause = 0; cause < kOverheadFigures.size(); ++cause) {
    const double time_s = *times.overheads.*kOverheadFigures.at(cause);
    if (time_s > 0 && time_s >= 0.0005 * times.overhead_s)
      parts.push_back(fmt::format("{} {}", format_share(time_s, times.overhead_s), kOverheadCauseNames.at(cause)));
  }
  return parts.empty() ? "none" : join(parts);
}

std::string describe_scheduler(const std::string& given, const std::map<std::string, std::string>& options) {
  std::map<std::string, std::string> added = options;
  for (const auto& option : parse_spec(given).options) added.erase(option.first);
  std::vector<std::string> items;
  for (const auto& [name, value] : added) items.push_back(fmt::format("{}={}", name, value));
  return items.empty() ? given : fmt::format("{} ({})", given, join(items));
}

std::string with_margin(const std::optional<Series>& series, std::string (*format)(double)) {
  if (!series) return "unknown";
  if (!series->high) return format(series->mean);
  return fmt::format("{} +/- {}", format(series->mean), format_share(*series->high - series->mean, series->mean));
}

std::string describe_axes(const Study& study) {
  std::vector<std::string> axes;
  for (std::size_t factor = 0; factor < study.factors.size(); ++factor) {
    const Factor& own = study.factors[factor];
    if (own.levels.size() > 1 && !own.leader)
      axes.push_back(fmt::format("{} {}", own.levels.size(), study.axis_name(factor)));
  }
  return join(axes, " x ");
}

std::string format_share(double part, double whole) {
  return fmt::format("{:.1f}%", whole > 0 ? 100 * part / whole : 0);
}

std::string describe_costs(const CostShare& share) {
  std::vector<std::string> parts;
  for (const auto& [value, name] :
       {std::pair(share.measured, "measured"), std::pair(share.interpolated, "interpolated"),
        std::pair(share.extrapolated, "extrapolated"), std::pair(share.estimated, "estimated"),
        std::pair(share.given, "given by the workload")}) {
    if (value > 0) parts.push_back((value < 0.001 ? "<0.1%" : format_share(value, 1)) + " " + name);
  }
  return parts.empty() ? "none" : join(parts);
}

std::string describe_recorded(std::optional<double> recorded_s) {
  return recorded_s ? ", where the recorded run took " + format_seconds(*recorded_s) : "";
}

std::string describe_platform(const std::string& name, const std::vector<std::string>& overrides) {
  return overrides.empty() ? name : fmt::format("{} ({})", name, join(overrides));
}

}  // namespace dagcast
