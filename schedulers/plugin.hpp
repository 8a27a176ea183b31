#pragma once

#include <deque>
#include <type_traits>

#include "plugin_interface.hpp"
#include "schedulers/candidate_eviction.hpp"
#include "schedulers/scheduler.hpp"

namespace dagcast {

/// The policies that one plug-in offers. A policy's constructor takes its host, then its Options if it has any.
struct Plugin {
  template <class Policy>
  SchedulerInfo& add_scheduler(const std::string& name, const std::string& summary,
                               const std::vector<OptionInfo>& options = {}) {
    return schedulers.emplace_back(SchedulerInfo{name, summary, options, make<Policy, Runtime>});
  }

  template <class Policy>
  EvictionInfo& add_eviction(const std::string& name, const std::string& summary,
                             const std::vector<OptionInfo>& options = {}) {
    return evictions.emplace_back(EvictionInfo{name, summary, options, make<Policy, const MemoryView>});
  }

  std::deque<SchedulerInfo> schedulers;
  std::deque<EvictionInfo> evictions;

 private:
  template <class Policy, class Host>
  static std::unique_ptr<Policy> make(Host& host, [[maybe_unused]] const Options& options) {
    if constexpr (std::is_constructible_v<Policy, Host&, const Options&>) {
      return std::make_unique<Policy>(host, options);
    } else {
      return std::make_unique<Policy>(host);
    }
  }
};

/// Differs between builds whose standard libraries lay out their containers differently.
inline constexpr std::size_t kPluginLayout = sizeof(TaskGraph) << 16 | sizeof(Machine);

}  // namespace dagcast

/// Opens the function in which a plug-in adds its policies to `plugin`. Once in a plug-in, outside any namespace.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DAGCAST_PLUGIN(plugin)                                                                                     \
  extern "C" [[gnu::visibility("default")]] const char* dagcast_plugin_interface() {                               \
    return DAGCAST_PLUGIN_INTERFACE;                                                                               \
  }                                                                                                                \
  extern "C" [[gnu::visibility("default")]] std::size_t dagcast_plugin_layout() { return dagcast::kPluginLayout; } \
  extern "C" [[gnu::visibility("default")]] void dagcast_plugin_policies(dagcast::Plugin& plugin)
// NOLINTEND(bugprone-macro-parentheses)
