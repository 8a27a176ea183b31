#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "study/paper/paper.hpp"

namespace dagcast {

Scale::Scale(std::string_view unit, double largest) : unit_(unit) {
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

// Four digits of the mean, and its margin to the same place.
std::string Scale::cell(const std::optional<Series>& series) const {
  if (!series) return "n/a";
  const auto [x, mean, margin] = mark(0, *series);
  const int decimals = mean == 0 ? 0 : std::max(0, 3 - static_cast<int>(std::floor(std::log10(std::abs(mean)))));
  return fmt::format("{:.{}f}", mean, decimals) +
         (series->high ? fmt::format(" \u00b1 {:.{}f}", margin, decimals) : "");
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
