#include "core/options.hpp"

#include <algorithm>
#include <filesystem>

#include "core/registry.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {

Spec parse_spec(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  std::error_code ignored;
  if (colon == std::string::npos || std::filesystem::exists(text, ignored)) return {text, {}};
  Spec spec{text.substr(0, colon), {}};
  for (const std::string& item : split(std::string_view(text).substr(colon + 1), ',')) {
    if (trim(item).empty()) continue;
    const std::size_t equals = item.find('=');
    if (equals == std::string::npos) reject("{}: write option {} as NAME=VALUE", quote(text), quote(item));
    const std::string name(trim(item.substr(0, equals)));
    if (std::ranges::any_of(spec.options, [&](const auto& option) { return option.first == name; })) {
      reject("{}: option {} is given twice", quote(text), quote(name));
    }
    spec.options.emplace_back(name, trim(item.substr(equals + 1)));
  }
  return spec;
}

Options::Options(Spec spec, std::vector<OptionInfo> declared) : spec_(std::move(spec)), declared_(std::move(declared)) {
  std::vector<std::string> known;
  known.reserve(declared_.size());
  for (OptionInfo& option : declared_) {
    known.push_back(option.name);
    if (const auto own = spec_.context.fallbacks.find(option.name); own != spec_.context.fallbacks.end())
      option.fallback = own->second;
  }
  for (const auto& option : spec_.options) {
    if (std::ranges::find(known, option.first) == known.end()) {
      reject("{}: {}", spec_.name, unknown_name("option", option.first, known));
    }
  }
}

void Options::set_fallback(std::string_view name, std::string value) {
  require_named(declared_, name, "option").fallback = std::move(value);
}

bool Options::given(std::string_view name) const {
  return std::ranges::any_of(spec_.options, [&](const auto& option) { return option.first == name; });
}

const std::string& Options::text(std::string_view name) const {
  for (const auto& option : spec_.options) {
    if (option.first == name) return option.second;
  }
  for (const OptionInfo& option : declared_) {
    if (option.name == name) return option.fallback;
  }
  throw std::logic_error(fmt::format("{} reads option {}, which it does not declare", spec_.name, name));
}

std::int64_t Options::integer(std::string_view name, std::int64_t min, std::int64_t max) const {
  return parse(name, [&](std::string_view value) { return parse_integer(value, min, max); });
}

double Options::non_negative(std::string_view name) const {
  const double value = parse(name, parse_number);
  if (value < 0) fail(name, "it cannot be negative");
  return value;
}

void Options::fail(std::string_view name, std::string_view cause) const { reject("{}: {}", place(name), cause); }

std::string Options::place(std::string_view name) const { return fmt::format("{}: option {}", spec_.name, name); }

}  // namespace dagcast
