#include "importers/load_scenario.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "importers/load.hpp"
#include "sim/scenario/idle_settings.hpp"

namespace dagcast {

// The platform goes first where it can: it is the quicker to find fault with.
Scenario load_scenario(const RunRequest& request) {
  std::optional<Platform> platform =
      load_unless_recorded(request.platform, request.workload, request.overrides, request.runtime);
  TaskGraph graph = load_workload(request.workload);
  if (!platform) platform = recorded_platform(graph, request.workload, request.overrides, request.runtime);
  std::ranges::copy(doubts_about_settings(*platform, graph), std::back_inserter(platform->warnings));
  platform->settings.clear();
  return with_place([&] { return fmt::format("{} on {}", request.workload, request.platform); },
                    [&] { return Scenario(std::move(*platform), std::move(graph)); });
}

}  // namespace dagcast
