#pragma once

#include <algorithm>

#include "core/options.hpp"
#include "core/registry.hpp"
#include "core/text.hpp"

namespace dagcast {

/// The place of the option's value among `names`.
inline std::size_t choose(const Options& options, const char* option, const std::vector<std::string>& names) {
  return options.parse(option, [&](std::string_view text) {
    const auto name = std::ranges::find(names, lower_case(text));
    if (name == names.end()) throw InputError(unknown_name("choice", text, names));
    return static_cast<std::size_t>(name - names.begin());
  });
}

template <class Switches>
struct SwitchChoice {
  std::string_view name;
  std::vector<bool Switches::*> switches;
};

/// Names joined by +, each of which turns its switches on.
template <class Switches>
Switches parse_switches(std::string_view text, const std::vector<SwitchChoice<Switches>>& choices) {
  Switches chosen;
  for (const std::string& name : split(lower_case(text), '+')) {
    for (const auto one : require_named(choices, trim(name), "choice").switches) chosen.*one = true;
  }
  return chosen;
}

/// An option that would silently do nothing could pass for a what-if with no effect.
inline void refuse(const Options& options, std::initializer_list<const char*> names, std::string_view cause) {
  for (const char* name : names) {
    if (options.given(name)) options.fail(name, cause);
  }
}

}  // namespace dagcast
