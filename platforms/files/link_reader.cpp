#include "platforms/files/link_reader.hpp"

#include <algorithm>
#include <set>

#include "core/registry.hpp"
#include "core/units.hpp"

namespace dagcast {
namespace {

std::vector<std::string> endpoint_names(const Field& stored, const std::vector<DeviceGroup>& groups) {
  std::vector<std::string> names{std::string(kHostName)};
  const auto stored_devices = stored.find("devices");
  for (const DeviceGroup& group : groups) {
    if (!group.memory_bytes) continue;
    const auto stored_group = stored_devices ? stored_devices->find(group.name) : std::nullopt;
    const auto stored_count = stored_group ? stored_group->find("count") : std::nullopt;
    const auto count = std::max<std::int64_t>(group.count, stored_count ? stored_count->integer(0, kMaxWorkers) : 1);
    for (std::uint32_t index = 0; index < count; ++index) names.push_back(group.worker_name(index));
  }
  return names;
}

}  // namespace

Link read_link(const Field& field, const std::vector<Bus>& buses) {
  Link link{field.require("bandwidth").parse(parse_bytes_per_second)};
  field.read("latency", link.latency_s, parse_seconds);
  if (const auto via = field.find("via")) {
    for (const Field& bus : via->items()) {
      link.via.push_back(bus.parse([&](std::string_view name) {
        return static_cast<BusId>(&require_named(buses, name, "bus") - buses.data());
      }));
    }
  }
  return link;
}

void route_added_links(const Field& devices, Platform& platform) {
  for (DeviceGroup& group : platform.groups) {
    const std::optional<Field> field = devices.require(group.name).find("link");
    if (!field || !field->is_from_command_line() || field->find("via")) continue;
    std::set<std::string> names;
    for (std::uint32_t index = 0; index < group.count; ++index) names.insert(group.worker_name(index));
    std::optional<std::vector<BusId>> shared;
    for (const PairLink& entry : platform.links) {
      if (entry.from != kHostName || !names.contains(entry.to)) continue;
      if (!shared) shared = entry.link.via;
      std::erase_if(*shared, [&](BusId bus) { return std::ranges::count(entry.link.via, bus) == 0; });
    }
    group.link.value().via = shared.value_or(std::vector<BusId>());
  }
}

std::vector<PairLink> read_pair_links(const Field& list, const Field& stored, const Platform& platform) {
  const std::vector<std::string> endpoints = endpoint_names(stored, platform.groups);
  const auto parse_endpoint = [&](const std::string& name) {
    if (std::ranges::find(endpoints, name) == endpoints.end()) {
      throw InputError(unknown_name("memory", name, endpoints));
    }
    return name;
  };
  std::vector<PairLink> links;
  std::set<std::pair<std::string, std::string>> pairs;
  const auto add = [&](const Field& item, const PairLink& entry) {
    if (!pairs.emplace(entry.from, entry.to).second) {
      item.fail(fmt::format("the link from {} to {} is given twice", entry.from, entry.to));
    }
    links.push_back(entry);
  };
  for (const Field& item : list.items()) {
    item.allow_keys({"from", "to", "bandwidth", "latency", "via", "both_ways"});
    const PairLink entry{item.require("from").parse(parse_endpoint), item.require("to").parse(parse_endpoint),
                         read_link(item, platform.buses)};
    if (entry.from == entry.to) item.fail("a link joins two different memories");
    bool both_ways = false;
    item.read("both_ways", both_ways, parse_boolean);
    add(item, entry);
    if (both_ways) add(item, {entry.to, entry.from, entry.link});
  }
  return links;
}

}  // namespace dagcast
