#include "study/quantities.hpp"

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {
namespace {

constexpr std::size_t kMostValuesOfRange = 10'000;
constexpr double kRoundingShare = 1e-9;

constexpr std::array kParsers{parse_number, parse_size,  parse_seconds, parse_bytes_per_second, parse_flops_per_second,
                              parse_flops,  parse_watts, parse_hertz,   parse_percentage};

std::optional<double> try_parser(double (*parser)(std::string_view), std::string_view text) {
  try {
    return parser(text);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string unit_of(std::string_view text) {
  return std::string(trim(text.substr(text.find_last_of("0123456789.") + 1)));
}

// In the largest of the range's own units that makes it whole, or else in the smallest.
std::string spell(double value, const std::vector<std::pair<double, std::string>>& units) {
  auto unit = std::ranges::find_if(units, [&](const auto& one) {
    return std::abs(std::remainder(value, one.first)) <= kRoundingShare * std::abs(value);
  });
  if (unit == units.end()) --unit;
  return fmt::format("{:.12g}{}", value / unit->first, unit->second);
}

}  // namespace

double parse_size(std::string_view text) { return static_cast<double>(parse_bytes(text)); }

std::optional<double> in_si_units(std::string_view text) {
  for (const auto parser : kParsers) {
    if (const std::optional<double> value = try_parser(parser, text)) return value;
  }
  return std::nullopt;
}

bool are_comparable(std::string_view one, std::string_view other) {
  return std::ranges::any_of(kParsers,
                             [&](auto parser) { return try_parser(parser, one) && try_parser(parser, other); });
}

std::vector<std::string> expand_range(const std::string& typed) {
  // Word processors put no-break spaces beside numbers.
  const std::string text = boost::replace_all_copy(typed, "\u00a0", " ");
  const std::string lower = lower_case(text);
  const std::size_t to = lower.find(" to ");
  if (to == std::string::npos || !in_si_units(text.substr(0, to))) return {typed};
  const std::size_t by = lower.find(" by ", to + 1);
  if (by == std::string::npos || by < to + 4) reject("a range needs its step, as in '1 to 8 by 1' or '8 to 512 by x2'");
  const std::string first(trim(text.substr(0, to)));
  const std::string last(trim(text.substr(to + 4, by - to - 4)));
  const std::string step(trim(lower.substr(by + 4).starts_with('x') ? text.substr(by + 5) : text.substr(by + 4)));
  const bool multiplies = lower.substr(by + 4).starts_with('x');
  if (!are_comparable(first, last) || !are_comparable(multiplies ? "1" : last, step))
    reject("{} needs a unit of the same kind on each of its figures, but for a step such as x2", quote(text));

  const double low = in_si_units(first).value();
  const double high = in_si_units(last).value();
  const double change = in_si_units(step).value();
  if (high < low) reject("the range {} must go up", quote(text));
  if (multiplies ? change <= 1 || low <= 0 : change <= 0) reject("the range {} would never end", quote(text));
  std::vector<std::pair<double, std::string>> units;
  for (const std::string& figure : {first, last, multiplies ? last : step}) {
    if (unit_of(figure).empty() && !unit_of(last).empty()) continue;  // a bare 0
    units.emplace_back(in_si_units("1" + unit_of(figure)).value(), unit_of(figure));
  }
  std::ranges::sort(units, std::greater<>());

  std::vector<std::string> values;
  while (true) {
    const auto index = static_cast<double>(values.size());
    const double value = multiplies ? low * std::pow(change, index) : low + change * index;
    if (value > high + kRoundingShare * std::abs(high)) return values;
    if (values.size() == kMostValuesOfRange)
      reject("the range {} has more values than the limit of {}", quote(text), kMostValuesOfRange);
    values.push_back(spell(value, units));
  }
}

}  // namespace dagcast
