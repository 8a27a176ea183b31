#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "sim/engines/versions.hpp"
#include "study/paper/paper.hpp"

namespace dagcast {
namespace {

constexpr std::size_t kMostPanels = 12;
constexpr std::size_t kMostColumns = 4;
constexpr std::size_t kLongestName = 60;

struct Quantity {
  std::string name;  // of its files
  std::string words;
  const std::optional<Series>& (Summary::*series)() const;
  Scale scale;
};

double widest_margin(const Chart& chart) {
  double share = 0;
  for (const Chart::Series& series : chart.series) {
    for (const Chart::Mark& mark : series.marks) share = std::max(share, mark.y > 0 ? mark.margin / mark.y : 0);
  }
  return share;
}

void transpose(Table& table) {
  std::vector<std::vector<Table::Cell>> columns(table.rows.front().size());
  for (const std::vector<Table::Cell>& row : table.rows) {
    for (std::size_t column = 0; column < row.size(); ++column) columns[column].push_back(row[column]);
  }
  table.rows = std::move(columns);
}

void move_unit_to_label(Chart& chart) {
  const auto number_of = [](const std::string& text) { return text.substr(0, text.find_first_not_of("0123456789.")); };
  const auto unit_of = [&](const auto& tick) {
    return std::string(trim(tick.second.substr(number_of(tick.second).size())));
  };
  const std::string unit = unit_of(chart.ticks.front());
  if (unit.empty() || !in_si_units("1" + unit) || unit.starts_with('e') ||
      std::ranges::count(chart.ticks, unit, unit_of) < std::ssize(chart.ticks))
    return;
  chart.x_label += " (" + unit + ")";
  for (auto& tick : chart.ticks) tick.second = number_of(tick.second);
}

/// A study's results, as a panel for each choice of the axes that are not drawn.
class PaperWriter {
 public:
  PaperWriter(const Study& study, const Analysis& analysis) : study_(study), analysis_(analysis) {
    for (std::size_t factor = 0; factor < study.scheduler_factor(); ++factor) {
      if (!study.factors[factor].leader && study.factors[factor].levels.size() > 1) axes_.push_back(factor);
    }
    // The longest list of numbers goes along the horizontal.
    std::ranges::stable_sort(axes_, std::greater<>(), [&](std::size_t factor) {
      return std::pair(is_numeric(factor), study.factors[factor].levels.size());
    });
    const auto all = [&](auto has) {
      return std::ranges::all_of(analysis.configurations,
                                 [&](const Summary& one) { return one.*has || !one.makespan_s; });
    };
    const bool trains = all(&Summary::step_s);
    add_quantity("time", trains ? "step time" : (all(&Summary::latency_s) ? "latency" : "time"),
                 &Summary::leading_time_s, "s");
    add_quantity("energy", trains ? "step energy" : "energy", &Summary::leading_energy_j, "J");
  }

  Paper write() {
    if (quantities_.empty()) return {};
    add_summary();
    for (std::size_t metric = 0; metric < quantities_.size(); ++metric) {
      if (axes_.empty()) {
        add_bars(quantities_[metric]);
      } else {
        add_panels(metric);
      }
    }
    if (quantities_.size() > 1 && analysis_.workloads.size() == 1 && study_.configuration_count() > 1)
      add_time_against_energy();
    return paper_;
  }

 private:
  struct Curve {
    std::string label;
    std::size_t configuration;  // at the first level of the horizontal axis
  };

  bool is_numeric(std::size_t factor) const {
    std::set<std::optional<double>> values;
    for (const Level& level : study_.factors[factor].levels) values.insert(in_si_units(level.text));
    return values.size() == study_.factors[factor].levels.size() && !values.contains(std::nullopt);
  }

  void add_quantity(const char* name, const char* words, decltype(Quantity::series) figure, std::string_view unit) {
    std::optional<double> largest;
    for (const Summary& summary : analysis_.configurations) {
      if (const std::optional<Series>& own = (summary.*figure)()) largest = std::max(largest.value_or(0), own->mean);
    }
    if (largest) quantities_.push_back({name, words, figure, Scale(unit, *largest)});
  }

  const std::optional<Series>& series(const Quantity& quantity, std::size_t configuration) const {
    return (analysis_.configurations[configuration].*quantity.series)();
  }
  const Contest& setting_of(std::size_t configuration) const {
    return analysis_.settings[configuration / study_.policy_count()];
  }

  std::string note(const std::string& subject, const std::string& intervals) const {
    const bool is_estimate = std::ranges::any_of(analysis_.configurations, &Summary::power_is_estimate);
    const std::string method = study_.runs == 1 ? "One simulated run"
                                                : fmt::format("Simulated means of {} seeds, {}; bold is a clear winner",
                                                              study_.runs, intervals);
    return fmt::format("{}. {}.{} dagcast {}.", subject, method, is_estimate ? " Energy is from estimated power." : "",
                       versions().dagcast);
  }

  Table::Cell cell(std::size_t metric, std::size_t configuration, bool has_margin) const {
    const Quantity& quantity = quantities_[metric];
    return {quantity.scale.cell(series(quantity, configuration), has_margin),
            setting_of(configuration).verdicts.at(metric).winner == study_.policy_label(configuration)};
  }

  // Of the schedule alone, so there is none for latency.
  std::optional<double> bound(const Quantity& quantity, std::size_t configuration) const {
    const Summary& summary = analysis_.configurations[configuration];
    if (quantity.name != "time" || !summary.makespan_s || summary.latency_s) return std::nullopt;
    const double steps = summary.training ? static_cast<double>(summary.training->steps) : 1;
    return quantity.scale.of(shared_lower_bound_s(analysis_, setting_of(configuration)) / steps);
  }

  std::string axis_words(std::size_t factor) const {
    std::vector<std::string> words;
    for (const std::size_t member : study_.axis(factor)) words.push_back(in_plain_words(study_.factors[member].name));
    return join(words, " / ");
  }
  std::string level_words(std::size_t factor, std::size_t index) const {
    std::vector<std::string> words;
    for (const std::size_t member : study_.axis(factor)) words.push_back(study_.factors[member].levels[index].text);
    return join(words, " / ");
  }

  void add_summary() {
    const bool has_policies = study_.policy_count() > 1 || axes_.empty();
    std::vector<std::size_t> axes = axes_;
    std::ranges::sort(axes);
    Table table{"summary", note(study_.title, "with 95% intervals"), axes.size() + (has_policies ? 1 : 0), {{}}};
    for (const std::size_t factor : axes) table.rows[0].push_back({axis_words(factor)});
    if (has_policies) table.rows[0].push_back({"policy"});
    for (const Quantity& quantity : quantities_) table.rows[0].push_back({quantity.scale.label(quantity.words)});
    for (const Contest& setting : analysis_.settings) {
      for (const std::size_t member : setting.members) {
        std::vector<Table::Cell>& row = table.rows.emplace_back();
        for (const std::size_t factor : axes) row.push_back({level_words(factor, study_.level_index(member, factor))});
        if (has_policies) row.push_back({study_.policy_label(member)});
        for (std::size_t metric = 0; metric < quantities_.size(); ++metric) row.push_back(cell(metric, member, true));
      }
    }
    paper_.tables.push_back(std::move(table));
  }

  void add_bars(const Quantity& quantity) {
    Chart chart{quantity.name, "bars", "", quantity.scale.label(quantity.words), {}, {{""}}};
    for (const std::size_t member : analysis_.settings.front().members) {
      const auto x = static_cast<double>(chart.ticks.size());
      chart.ticks.emplace_back(x, study_.policy_label(member));
      if (const std::optional<Series>& own = series(quantity, member))
        chart.series[0].marks.push_back(quantity.scale.mark(x, *own));
      if (const std::optional<double> least = bound(quantity, member)) chart.bound.push_back({x, *least});
    }
    paper_.charts.push_back(std::move(chart));
  }

  // The curves are the policies, or else the levels of a second axis.
  bool has_second_axis() const { return study_.policy_count() == 1 && axes_.size() > 1; }

  std::vector<Curve> curves_from(std::size_t first) const {
    std::vector<Curve> curves;
    if (has_second_axis()) {
      for (std::size_t index = 0; index < study_.factors[axes_[1]].levels.size(); ++index)
        curves.push_back({(is_numeric(axes_[1]) ? axis_words(axes_[1]) + " " : "") + level_words(axes_[1], index),
                          study_.with_level(first, axes_[1], index)});
      return curves;
    }
    for (const std::size_t member : setting_of(first).members) curves.push_back({study_.policy_label(member), member});
    return curves;
  }

  void add_panel(std::size_t metric, std::size_t first, const std::string& name, const std::string& subject) {
    const Quantity& quantity = quantities_[metric];
    const std::size_t axis = axes_.front();
    const std::vector<Curve> curves = curves_from(first);
    const bool has_lines = is_numeric(axis);
    Chart chart{name, has_lines ? "lines" : "bars", axis_words(axis), quantity.scale.label(quantity.words)};
    Table table{name, "", 1, {{{chart.x_label}}}};
    for (const Curve& curve : curves) {
      chart.series.push_back({curves.size() > 1 ? curve.label : ""});
      table.rows[0].push_back({curves.size() > 1 ? quantity.scale.label(curve.label) : chart.y_label});
    }
    for (std::size_t index = 0; index < study_.factors[axis].levels.size(); ++index) {
      const double x =
          has_lines ? in_si_units(study_.factors[axis].levels[index].text).value() : static_cast<double>(index);
      chart.ticks.emplace_back(x, level_words(axis, index));
      table.rows.push_back({{level_words(axis, index)}});
      std::optional<double> least;
      for (std::size_t curve = 0; curve < curves.size(); ++curve) {
        const std::size_t configuration = study_.with_level(curves[curve].configuration, axis, index);
        table.rows.back().push_back(cell(metric, configuration, false));
        if (const std::optional<Series>& own = series(quantity, configuration))
          chart.series[curve].marks.push_back(quantity.scale.mark(x, *own));
        if (!least) least = bound(quantity, configuration);
      }
      if (least && !has_second_axis()) chart.bound.push_back({x, *least});
    }
    // Its intervals go in the note, so that it fits in a column.
    table.note =
        note(fmt::format("{}: {}", subject, chart.y_label),
             fmt::format("whose 95% intervals are within {:.1f}%", std::ceil(1000 * widest_margin(chart)) / 10));
    if (curves.size() > std::max(kMostColumns, chart.ticks.size())) transpose(table);
    if (has_lines) move_unit_to_label(chart);
    paper_.charts.push_back(std::move(chart));
    paper_.tables.push_back(std::move(table));
  }

  void add_panels(std::size_t metric) {
    const std::vector<std::size_t> others(axes_.begin() + (has_second_axis() ? 2 : 1), axes_.end());
    std::set<std::string> names;
    for (std::size_t first = 0; first < study_.configuration_count() && names.size() < kMostPanels;
         first += study_.policy_count()) {
      if (study_.level_index(first, axes_[0]) > 0 || (has_second_axis() && study_.level_index(first, axes_[1]) > 0))
        continue;
      std::string name = quantities_[metric].name;
      std::string subject = study_.title;
      for (const std::size_t factor : others) {
        const std::string level = level_words(factor, study_.level_index(first, factor));
        name += "-" + (in_si_units(study_.level(first, factor).text) ? axis_words(factor) + "-" : "") + level;
        subject += fmt::format(", {} {}", axis_words(factor), level);
      }
      std::ranges::replace_if(
          name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
      name.erase(std::unique(name.begin(), name.end(), [](char one, char next) { return one == '-' && next == '-'; }),
                 name.end());
      name.resize(std::min(name.size(), kLongestName));
      while (!names.insert(name).second) name += fmt::format("-{}", names.size() + 1);
      add_panel(metric, first, name, subject);
    }
  }

  void add_time_against_energy() {
    const Quantity& time = quantities_[0];
    const Quantity& energy = quantities_[1];
    Chart chart{"time-and-energy", "points", time.scale.label(time.words), energy.scale.label(energy.words)};
    for (const std::size_t member : analysis_.workloads.front().members) {
      const std::optional<Series>& time_s = series(time, member);
      const std::optional<Series>& energy_j = series(energy, member);
      if (!time_s || !energy_j) continue;
      const std::string label = study_.policy_count() > 1 ? study_.policy_label(member) : "";
      auto own = std::ranges::find(chart.series, label, &Chart::Series::label);
      if (own == chart.series.end()) own = chart.series.insert(own, {label});
      own->marks.push_back(energy.scale.mark(time.scale.of(time_s->mean), *energy_j));
    }
    paper_.charts.push_back(std::move(chart));
  }

  const Study& study_;
  const Analysis& analysis_;
  std::vector<std::size_t> axes_;  // that have several levels, the horizontal one first
  std::vector<Quantity> quantities_;
  Paper paper_;
};

}  // namespace

Paper paper_of(const Study& study, const Analysis& analysis) { return PaperWriter(study, analysis).write(); }

}  // namespace dagcast
