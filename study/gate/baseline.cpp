#include "study/gate/baseline.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "study/analysis/tables.hpp"
#include "study/study_file.hpp"

namespace dagcast {
namespace {

std::size_t find_column(const CsvRow& header, const std::string& name) {
  if (std::ranges::count(header, name) > 1) reject("the column {} is there twice", quote(name));
  const auto found = std::ranges::find(header, name);
  if (found != header.end()) return found - header.begin();
  if (header.size() == 1 || header.front().find('\0') != std::string::npos)
    reject("this is no results.csv: save it as UTF-8, with commas, semicolons or tabs between the cells");
  reject("it has no column {}, so it is no results.csv of this study", quote(name));
}

// A spreadsheet may write a decimal comma. We never write a thousands separator.
std::string with_decimal_point(std::string cell) {
  if (std::ranges::count(cell, ',') == 1 && cell.find_first_not_of("0123456789,eE+-") == std::string::npos)
    cell[cell.find(',')] = '.';
  return cell;
}

// pandas takes "null" for a missing value.
std::string read_level(std::string_view cell) {
  return cell.empty() || cell == "NA" ? "null" : level_cell(with_decimal_point(std::string(cell)));
}

double parse_figure(const std::string& text) {
  const double figure = parse_number(with_decimal_point(text));
  if (figure < 0) reject("{} is negative", quote(text));
  return figure;
}

RunStatus parse_status(const std::string& text) {
  std::vector<std::string> known;
  for (const RunStatus status : {RunStatus::ok, RunStatus::failed, RunStatus::timeout, RunStatus::missing}) {
    if (known.emplace_back(name_of(status)) == lower_case(text)) return status;
  }
  throw InputError(unknown_name("status", text, known));
}

// R writes NA for an empty cell.
bool is_blank(const std::string& cell) { return cell.empty() || cell == "NA"; }

}  // namespace

const std::array<GatedFigure, 4> kGatedFigures{
    GatedFigure{"makespan", "makespan_s", [](const RunResult& run) { return std::optional(run.makespan_s); },
                format_seconds},
    GatedFigure{"energy", "energy_j", [](const RunResult& run) { return run.energy_j; }, format_joules},
    GatedFigure{
        "mean latency", "requests.mean_latency_s",
        [](const RunResult& run) { return run.requests ? std::optional(run.requests->mean_latency_s) : std::nullopt; },
        format_seconds},
    GatedFigure{
        "99% latency", "requests.p99_latency_s",
        [](const RunResult& run) { return run.requests ? std::optional(run.requests->p99_latency_s) : std::nullopt; },
        format_seconds}};

Baseline read_baseline(const std::string& path, const Study& study) {
  std::vector<CsvRow> rows = read_csv(path);
  if (rows.empty()) reject("{}: the file is empty", path);
  const CsvRow identity = identity_columns(study);
  for (std::string& name : rows.front()) {
    const auto own = std::ranges::find(identity, lower_case(name), lower_case);
    if (std::ranges::count(identity, name) == 0) name = own == identity.end() ? lower_case(name) : *own;
  }
  // A study that names one runtime may be checked against one that left it to the platform.
  const Factor& runtimes = study.factors[Study::kFirstVaried];
  if (runtimes.is_runtime && runtimes.levels.size() == 1 && std::ranges::count(rows.front(), runtimes.name) == 0) {
    for (CsvRow& row : rows) row.push_back(&row == &rows.front() ? runtimes.name : runtimes.levels.front().text);
  }
  std::map<std::string, std::size_t> columns;
  CsvRow others{"seed", "status", "makespan_s", "energy_j"};
  for (const GatedFigure& figure : kGatedFigures) {
    if (std::ranges::count(rows.front(), figure.column) > 0) others.emplace_back(figure.column);
  }
  for (const CsvRow& names : {identity, others}) {
    for (const std::string& name : names)
      columns[name] = with_place([&] { return std::string(path); }, [&] { return find_column(rows.front(), name); });
  }

  Baseline baseline;
  bool has_finished_run = false;
  for_each_record(path, rows, "", [&](const CsvRow& row) {
    const auto parse = [&](const std::string& name, auto parser) {
      return with_place([&] { return std::string(name); }, [&] { return parser(row[columns[name]]); });
    };
    CsvRow cells;
    for (const std::string& name : identity)
      cells.push_back(parse(name, cells.size() < kFirstVariedColumn ? text_cell : read_level));
    BaselineRun run;
    if (parse_status(row[columns["status"]]) == RunStatus::ok) {
      has_finished_run = true;
      for (std::size_t figure = 0; figure < run.size(); ++figure) {
        const std::string name = kGatedFigures.at(figure).column;
        if (figure == 0 || (columns.contains(name) && !is_blank(row[columns[name]])))
          run.at(figure) = parse(name, parse_figure);
      }
    }
    const std::uint64_t seed =
        parse("seed", [](const std::string& text) { return parse_integer(text, 0, kLargestSeed); });
    if (!baseline[cells].emplace(seed, run).second)
      reject("it repeats an earlier run; does the baseline vary a path that this study does not?");
  });
  if (!has_finished_run) reject("{}: it holds no finished run, so nothing could be checked", path);
  return baseline;
}

}  // namespace dagcast
