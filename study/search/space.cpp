#include "study/search/space.hpp"

#include <algorithm>
#include <map>

#include "core/options.hpp"

namespace dagcast {

Space::Space(const Study& study) : study_(study) {
  for (std::size_t factor = 0; factor < study.factors.size(); ++factor) {
    if (study.factors[factor].leader || study.factors[factor].levels.size() == 1) continue;
    axes_.push_back({factor, is_ordered_.size()});
    const std::vector<std::size_t> members = study.axis(factor);
    if (members.size() == 1 && study.factors[factor].name == kPlanPath) {
      add_plans(study.factors[factor]);
      continue;
    }
    // Paired lists are taken in their own order.
    std::vector<std::string> texts;
    for (const Level& level : study.factors[factor].levels)
      texts.push_back(members.size() > 1 ? std::to_string(texts.size()) : level.text);
    add_column(texts);
  }
}

// Numbers count by their rank, since a user spaces them as their effect is expected to grow.
void Space::add_column(const std::vector<std::string>& texts) {
  std::vector<std::pair<double, std::string>> values;
  values.reserve(texts.size());
  bool is_ordered = true;
  for (const std::string& text : texts) {
    const std::optional<double> number = in_si_units(text);
    is_ordered &= number.has_value();
    values.emplace_back(number.value_or(0), text);
  }
  std::vector distinct = values;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  if (distinct.size() == 1) return;
  std::vector<double>& column = axes_.back().columns.emplace_back();
  for (const auto& value : values) {
    const auto rank = static_cast<double>(std::ranges::lower_bound(distinct, value) - distinct.begin());
    column.push_back(is_ordered ? rank / static_cast<double>(distinct.size() - 1) : rank);
  }
  is_ordered_.push_back(is_ordered);
}

void Space::add_plans(const Factor& plans) {
  std::map<std::string, std::vector<std::string>> columns;
  for (std::size_t index = 0; index < plans.levels.size(); ++index) {
    const Level& plan = plans.levels[index];
    const Spec spec = with_place([&] { return plan.place; }, [&] { return parse_spec("plan:" + plan.text); });
    for (const auto& [option, value] : spec.options) {
      // A number that a plan leaves out is 1. The replicas follow from the others.
      if (option != "replicas")
        columns.try_emplace(option, plans.levels.size(), in_si_units(value) ? "1" : "").first->second[index] = value;
    }
  }
  for (const auto& column : columns) add_column(column.second);
  if (axes_.back().columns.empty()) {
    std::vector<std::string> texts;
    for (const Level& plan : plans.levels) texts.push_back(plan.text);
    add_column(texts);
  }
}

std::vector<double> Space::coordinates(Point point) const {
  std::vector<double> all;
  for (const Axis& axis : axes_) {
    for (const std::vector<double>& column : axis.columns)
      all.push_back(column[study_.level_index(point, axis.factor)]);
  }
  return all;
}

std::vector<Space::Line> Space::lines_through(Point point) const {
  std::vector<Line> lines;
  for (const Axis& axis : axes_) {
    const std::size_t own = study_.level_index(point, axis.factor);
    for (std::size_t moved = 0; moved < axis.columns.size(); ++moved) {
      const std::vector<double>& along = axis.columns[moved];
      std::vector<std::size_t> levels;
      for (std::size_t level = 0; level < along.size(); ++level) {
        if (std::ranges::all_of(axis.columns,
                                [&](const auto& column) { return &column == &along || column[level] == column[own]; }))
          levels.push_back(level);
      }
      std::ranges::stable_sort(levels, {}, [&](std::size_t level) { return along[level]; });
      lines.push_back({{}, is_ordered_[axis.first_coordinate + moved]});
      for (const std::size_t level : levels) {
        const Point other = study_.original(study_.with_level(point, axis.factor, level));
        if (study_.is_valid(other)) lines.back().points.push_back(other);
      }
    }
  }
  return lines;
}

}  // namespace dagcast
