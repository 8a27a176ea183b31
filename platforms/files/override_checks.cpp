#include "platforms/files/override_checks.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"

namespace dagcast {
namespace {

bool is_overridden(const Field& field) {
  return field.is_from_command_line() || (field.is_map() && std::ranges::any_of(field.entries(), is_overridden));
}

// Whether some pair of memories falls back on the group's `link` or `peer_link`.
bool group_link_is_used(const DeviceGroup& group, bool peer, const std::vector<PairLink>& links) {
  std::set<std::pair<std::string, std::string>> pairs;
  for (const PairLink& entry : links) pairs.emplace(entry.from, entry.to);
  for (std::uint32_t i = 0; i < group.count; ++i) {
    for (std::uint32_t j = 0; j < (peer ? i : 1); ++j) {
      const std::string device = group.worker_name(i);
      const std::string other = peer ? group.worker_name(j) : std::string(kHostName);
      if (!pairs.contains({device, other}) || !pairs.contains({other, device})) return true;
    }
  }
  return group.count < (peer ? 2 : 1);
}

std::set<std::string> crossed_buses(const Platform& platform) {
  std::set<std::string> names;
  const auto add = [&](const Link& link) {
    for (const BusId bus : link.via) names.insert(platform.buses[bus].name);
  };
  for (const DeviceGroup& group : platform.groups) {
    if (group.link) add(*group.link);
    if (group.peer_link) add(*group.peer_link);
  }
  for (const PairLink& entry : platform.links) add(entry.link);
  return names;
}

}  // namespace

void check_overrides_matter(const Field& root, Platform& platform) {
  const std::set<std::string> crossed = crossed_buses(platform);
  for (const Bus& bus : platform.buses) {
    const Field field = root.require("buses").require(bus.name);
    if (!field.is_from_command_line() || crossed.contains(bus.name)) continue;
    field.fail(unknown_name("bus", bus.name, {crossed.begin(), crossed.end()}) + " (no link crosses it)");
  }
  for (const DeviceGroup& group : platform.groups) {
    const Field entry = root.require("devices").require(group.name);
    // A count that --set lowers leaves the sockets as the machine has them.
    const bool count_is_lowered = entry.find("count") && entry.require("count").is_from_command_line();
    if (group.sockets > std::max(group.count, group.cores.value_or(1)) && group.count > 0 &&
        (entry.require("sockets").is_from_command_line() || !count_is_lowered))
      platform.warnings.push_back(fmt::format("devices.{}: {} sockets are more than its {} workers, so some stay empty",
                                              group.name, group.sockets, group.count));
    for (const Field& field : entry.entries()) {
      if (!is_overridden(field)) continue;
      if (field.key().ends_with("link") && !group_link_is_used(group, field.key() == "peer_link", platform.links)) {
        field.fail(
            "this changes nothing, since every device has its own entries under 'links'. Scale those with "
            "--set link_speedup=2, or drop them with --set links=null");
      }
    }
  }
}

}  // namespace dagcast
