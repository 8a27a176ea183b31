#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "study/paper/paper.hpp"

namespace dagcast {

Scale::Scale(std::string_view unit, double largest) : unit_(unit), largest_(largest) {
  using Units = std::vector<std::pair<double, const char*>>;
  static const std::map<std::string_view, Units> kUnits{{"s", {{1e-6, "\u00b5s"}, {1e-3, "ms"}, {1, "s"}}},
                                                        {"J", {{1e-3, "mJ"}, {1, "J"}, {1e3, "kJ"}, {1e6, "MJ"}}},
                                                        {"B", {{0x1p20, "MiB"}, {0x1p30, "GiB"}}}};
  if (!kUnits.contains(unit)) return;
  for (const auto& [factor, name] : kUnits.at(unit)) {
    if (largest >= factor || factor == kUnits.at(unit).front().first)
      std::tie(factor_, unit_) = std::pair(factor, name);
  }
}

std::string Scale::label(std::string_view name) const {
  return unit_.empty() ? std::string(name) : fmt::format("{} ({})", name, unit_);
}

Chart::Mark Scale::mark(double x, const Series& series) const {
  return {x, of(series.mean), of(series.high.value_or(series.mean) - series.mean)};
}

// Four digits of the largest value, and at least three of each. The margin is rounded up.
std::string Scale::cell(const std::optional<Series>& series, bool has_margin) const {
  if (!series) return "n/a";
  const auto [x, mean, margin] = mark(0, *series);
  const auto places = [](double value, int digits) {
    return value == 0 ? 0 : std::max(0, digits - 1 - static_cast<int>(std::floor(std::log10(std::abs(value)))));
  };
  const int decimals = std::max(places(of(largest_), 4), places(mean, 3));
  const double last_place = std::pow(10.0, -decimals);
  return fmt::format("{:.{}f}", mean, decimals) +
         (series->high && has_margin
              ? fmt::format(" \u00b1 {:.{}f}", std::ceil(margin / last_place) * last_place, decimals)
              : "");
}

std::string in_plain_words(const std::string& path) {
  std::vector<std::string> words;
  for (const std::string& part : split(path, '.')) {
    if (part == "gpu" || part == "cpu") {
      words.emplace_back(part == "gpu" ? "GPU" : "CPU");
    } else if (!words.empty() || part == path || (part != "devices" && part != "workload")) {
      words.push_back(join(split(part, '_'), " "));
    }
  }
  return join(words, " ");
}

}  // namespace dagcast
