#include "sim/scenario/noise.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {
namespace {

constexpr double kUnmeasuredStddev = 0.01;

std::optional<double> parse_setting(std::string_view setting) {
  if (lower_case(setting) == "none") return 0;
  if (lower_case(setting) == "measured") return std::nullopt;
  if (setting.find_first_of("0123456789") == std::string_view::npos) {
    throw InputError(unknown_name("setting", setting, {"none", "measured", "1%"}));
  }
  const double stddev = parse_percentage(setting);
  if (stddev > 1) reject("{} is above the limit of 100%", quote(setting));
  return stddev;
}

// Straight lines between the middles of the tenths, and flat ends, keep the mean.
double draw(const std::vector<double>& deciles, double uniform) {
  const double position = std::clamp(uniform * kDecileCount - 0.5, 0.0, kDecileCount - 1.0);
  const auto below = std::min<std::size_t>(static_cast<std::size_t>(position), kDecileCount - 2);
  return std::lerp(deciles[below], deciles[below + 1], position - static_cast<double>(below));
}

}  // namespace

Noise::Noise(std::string_view setting, std::uint64_t seed)
    : fixed_stddev_(with_place([] { return "--noise"; }, [&] { return parse_setting(setting); })), random_(seed) {}

double Noise::duration_s(const Cost& cost, std::uint64_t task_key, GroupId group) const {
  if (!fixed_stddev_ && cost.relative_deciles) {
    return cost.time_s * draw(*cost.relative_deciles, random_.branch(task_key).branch(group).uniform());
  }
  const double stddev = fixed_stddev_.value_or(cost.relative_stddev.value_or(kUnmeasuredStddev));
  if (stddev == 0) return cost.time_s;
  const double variance = std::log1p(stddev * stddev);
  const double normal = random_.branch(task_key).branch(group).standard_normal();
  return cost.time_s * std::exp(std::sqrt(variance) * normal - variance / 2);
}

}  // namespace dagcast
