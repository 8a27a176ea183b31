#include "study/search/search_outputs.hpp"

#include <sstream>

#include "core/text.hpp"
#include "sim/engines/versions.hpp"
#include "study/analysis/tables.hpp"
#include "study/paper/paper_json.hpp"

namespace dagcast {
namespace {

/// "time_s", and "peak_memory_bytes"
std::string column_of(const Figure& figure) {
  return std::string(figure.name) + (figure.unit.empty() ? "" : "_") +
         (figure.unit == "B" ? "bytes" : lower_case(figure.unit));
}

Scale scale_of(const Logbook& log, const Question& question, const Aim& aim) {
  double largest = 0;
  for (const Point point : log.ranked(question, true)) {
    if (log.knows(point, aim)) largest = std::max(largest, log.value(point, aim));
  }
  if (aim.figure != nullptr) return {aim.figure->unit, largest};
  for (const char* unit : {"", "B", "s", "W", "Hz", "B/s", "FLOP/s"}) {
    if (are_comparable(log.study().factors[aim.factor].levels.back().text, std::string("1") + unit))
      return {unit, largest};
  }
  return {"", largest};
}

// The objective against what holds it back: a limit's figure, or else the first other figure. A setting goes along the
// horizontal.
Chart chart_of(const Logbook& log, const Question& question, const Answer& answer) {
  Aim x = question.objective;
  Aim y{"", answer.figures.front()};
  if (x.figure != nullptr) std::tie(x, y) = std::pair(Aim{"", answer.figures[1]}, x);
  const std::vector<Point> points = log.ranked(question);
  const Scale across = scale_of(log, question, x);
  const Scale up = scale_of(log, question, y);
  const auto words = [](const Aim& aim) {
    return in_plain_words(aim.figure == nullptr ? aim.name : std::string(aim.figure->name));
  };
  Chart chart{"search",
              "points",
              across.label(words(x)),
              up.label(words(y)),
              {},
              {{question.limits.empty() ? "tried" : "within the limits"}, {"beyond a limit"}, {"best"}}};
  for (const Point point : points) {
    if (!log.knows(point, x)) continue;
    const bool is_best = answer.is_found() && point == answer.finalists.front().point;
    chart.series[is_best ? 2 : (log.violation(point, question) > 0 ? 1 : 0)].marks.push_back(
        {across.of(log.value(point, x)), up.of(log.value(point, y))});
  }
  return chart;
}

Json json_of(const Logbook& log, const Answer& answer, const Finalist& finalist) {
  const Study& study = log.study();
  Json settings = Json::object();
  for (std::size_t factor = 0; factor < study.factors.size(); ++factor) {
    if (study.factors[factor].levels.size() > 1 && !study.ignores(finalist.point, factor))
      settings[study.factors[factor].name] = study.level(finalist.point, factor).text;
  }
  Json figures = Json::object();
  for (std::size_t index = 0; index < answer.figures.size(); ++index) {
    const std::optional<Series>& own = finalist.figures[index];
    figures[column_of(*answer.figures[index])] =
        own ? Json{{"mean", own->mean}, {"low", own->low}, {"high", own->high}} : Json();
  }
  return {{"label", finalist.label},
          {"settings", settings},
          {"figures", figures},
          {"is_within_limits", finalist.is_within_limits},
          {"is_tied", finalist.is_tied},
          {"expected_error", log.find(finalist.point)->first.result.expected_error},
          {"command", command_of(study, finalist.point)}};
}

}  // namespace

std::map<std::string_view, std::size_t> count_statuses(const Logbook& log) {
  std::map<std::string_view, std::size_t> counts;
  for (const auto& visit : log.visits()) ++counts[status_of(visit.second)];
  return counts;
}

std::string points_table(const Logbook& log, const Question& question, const Answer& answer) {
  const Study& study = log.study();
  std::ostringstream out;
  CsvRow names = identity_columns(study);
  names.insert(names.end(), {"status", "is_within_limits"});
  for (const Figure* figure : answer.figures) names.push_back(column_of(*figure));
  names.insert(names.end(), {"lower_bound_s", "cause"});
  write_csv_row(out, names);
  for (const auto& [point, visit] : log.visits()) {
    CsvRow row = identity_cells(study, point, visit.first.result.eviction);
    row.emplace_back(status_of(visit));
    row.emplace_back(visit.has_figures() ? (log.violation(point, question) == 0 ? "true" : "false") : "");
    for (const Figure* figure : answer.figures) {
      const bool is_known = visit.has_figures() && log.knows(point, {"", figure});
      row.push_back(is_known ? number_cell(log.value(point, {"", figure})) : "");
    }
    row.push_back(visit.first.status == RunStatus::pruned ? number_cell(visit.first.result.lower_bound_s) : "");
    row.push_back(text_cell(visit.decisive().cause));
    write_csv_row(out, row);
  }
  return std::move(out).str();
}

Paper paper_of(const Logbook& log, const Question& question, const Answer& answer) {
  if (answer.finalists.empty()) return {};
  const Study& study = log.study();
  const std::string method = study.runs > 1
                                 ? fmt::format("Simulated means of {} fresh seeds, with 95% intervals", study.runs)
                                 : "One simulated run";
  Table table{"finalists",
              fmt::format("The finalists for {}. {}; bold is the best.{} dagcast {}.", answer.goal_text, method,
                          answer.power_is_estimate ? " Energy is from estimated power." : "", versions().dagcast),
              0,
              {{}}};
  std::vector<std::size_t> factors;
  for (std::size_t factor = 0; factor < study.factors.size(); ++factor) {
    if (study.factors[factor].levels.size() == 1) continue;
    factors.push_back(factor);
    table.rows[0].push_back({in_plain_words(study.factors[factor].name)});
  }
  table.text_columns = factors.size();
  std::vector<Scale> scales;
  for (const Figure* figure : answer.figures) {
    scales.push_back(scale_of(log, question, {"", figure}));
    table.rows[0].push_back({scales.back().label(in_plain_words(std::string(figure->name)))});
  }
  for (const Finalist& finalist : answer.finalists) {
    const bool is_best = answer.is_found() && table.rows.size() == 1;
    std::vector<Table::Cell>& row = table.rows.emplace_back();
    for (const std::size_t factor : factors)
      row.push_back({study.ignores(finalist.point, factor) ? "" : study.level(finalist.point, factor).text, is_best});
    for (std::size_t index = 0; index < scales.size(); ++index)
      row.push_back({scales[index].cell(finalist.figures[index]), is_best});
  }
  return {{chart_of(log, question, answer)}, {table}};
}

std::string search_document(const Logbook& log, const Answer& answer, const Paper& paper, std::size_t runs) {
  const Study& study = log.study();
  Json finalists = Json::array();
  for (const Finalist& finalist : answer.finalists) finalists.push_back(json_of(log, answer, finalist));
  Json document{{"goal", answer.goal_text},
                {"text", answer.text},
                {"power_is_estimate", answer.power_is_estimate},
                {"best", answer.is_found() ? finalists.front() : Json()},
                {"finalists", finalists},
                {"points", study.valid_count()},
                {"points_tried", log.visits().size()},
                {"runs", runs},
                {"noise", study.noise},
                {"seed", study.first_seed},
                {"fresh_seeds", study.runs},
                {"version", versions().dagcast},
                {"warnings", answer.warnings}};
  document.update(json_of(paper));
  return dump_document(document) + "\n";
}

}  // namespace dagcast
