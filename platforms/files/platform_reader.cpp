#include "core/io/document.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "platforms/files/gpu_catalog.hpp"
#include "platforms/files/gpu_fields.hpp"
#include "platforms/files/group_reader.hpp"
#include "platforms/files/kernel_table_reader.hpp"
#include "platforms/files/link_reader.hpp"
#include "platforms/files/override_checks.hpp"
#include "platforms/files/platform_file.hpp"
#include "platforms/files/runtime_file.hpp"
#include "platforms/machine.hpp"

namespace dagcast {
namespace {

void read_summary(const Field& root, Platform& platform) {
  if (const auto name = root.find("name")) platform.name = name->text();
  if (const auto description = root.find("description")) platform.description = description->text();
  if (const auto sources = root.find("sources")) {
    for (const Field& source : sources->entries()) platform.sources.emplace_back(source.key(), source.text());
  }
  root.read("memory", platform.host_memory_bytes, parse_bytes);
  root.read("base_power", platform.base_power_w, parse_watts);
  root.read("host_speed", platform.host_speed, parse_speedup);
  root.read("link_speedup", platform.link_speedup, parse_speedup);
}

std::vector<Bus> read_buses(const Field& block) {
  std::vector<Bus> buses;
  for (const Field& bus : block.entries()) {
    bus.allow_keys({"bandwidth"});
    buses.push_back({bus.key(), bus.require("bandwidth").parse(parse_bytes_per_second)});
  }
  return buses;
}

Disk read_disk(const Field& block, const Platform& platform) {
  block.allow_keys({"bandwidth", "write_bandwidth", "latency", "read_ahead"});
  if (platform.host_memory_bytes == kUnlimitedBytes)
    block.fail("a disk is used only when host RAM is full; give 'memory'");
  Disk disk;
  disk.read_bytes_per_s = disk.write_bytes_per_s = block.require("bandwidth").parse(parse_bytes_per_second);
  block.read("write_bandwidth", disk.write_bytes_per_s, parse_bytes_per_second);
  block.read("latency", disk.latency_s, parse_seconds);
  if (const auto tasks = block.find("read_ahead")) disk.read_ahead_tasks = tasks->integer(0, INT32_MAX);
  return disk;
}

TransferPower read_transfer_power(const Field& block) {
  block.allow_keys({"device", "pj_per_device_byte", "pj_per_link_byte", "pj_per_host_byte"});
  TransferPower power;
  block.read("device", power.waiting_w, parse_watts);
  block.read("pj_per_device_byte", power.joules_per_device_byte, parse_picojoules);
  block.read("pj_per_link_byte", power.joules_per_link_byte, parse_picojoules);
  block.read("pj_per_host_byte", power.joules_per_host_byte, parse_picojoules);
  return power;
}

// `stored` is the tree before any override.
Platform read_platform(const Field& root, const Field& stored) {
  root.allow_keys({"format", "name", "description", "sources", "memory", "base_power", "devices", "buses", "links",
                   "link_speedup", "host_speed", "kernels", "fits", "runtime", "disk", "cluster", "transfer_power"});
  Platform platform;
  read_summary(root, platform);
  if (const auto power = root.find("transfer_power")) platform.transfer_power = read_transfer_power(*power);
  if (const auto buses = root.find("buses")) platform.buses = read_buses(*buses);
  const Field devices = root.require("devices");
  read_groups(devices, platform);
  if (const auto links = root.find("links")) platform.links = read_pair_links(*links, stored, platform);
  route_added_links(devices, platform);
  if (const auto kernels = root.find("kernels")) read_kernel_table(*kernels, platform.groups);
  if (const auto fits = root.find("fits")) read_fit_table(*fits, platform.groups);
  if (const auto runtime = root.find("runtime")) platform.runtime = read_runtime_settings(*runtime);
  if (const auto disk = root.find("disk")) platform.disk = read_disk(*disk, platform);
  if (const auto cluster = root.find("cluster")) platform.cluster = read_cluster(*cluster);
  read_only_kernels(devices, platform.groups);
  with_place([&] { return devices.place(); }, [&] { const Machine checked(platform); });
  check_overrides_matter(root, platform);
  return platform;
}

// What a GPU model or a runtime's name stands for is written out at once, so that later overrides can change it.
void change_platform(Tree& root, const std::string& assignment, std::string& runtime_name) {
  apply_override(root, assignment);
  expand_gpu_models(root);
  const std::string_view path = trim(std::string_view(assignment).substr(0, assignment.find('=')));
  if (path == "runtime.base") reject("--set {}: choose the runtime with --runtime", assignment);
  if (path == "runtime") runtime_name = expand_runtime(root.entry("runtime"));
}

/// What a user set: each override, and the roofline's fields in a file that credits no source and so is the user's own.
std::vector<Platform::Setting> list_settings(const Tree& stored, const Tree& root,
                                             const std::vector<std::string>& overrides) {
  constexpr std::size_t kMostOverrides = 20;
  std::vector<Platform::Setting> settings;
  const auto add = [&](const std::string& text, const Tree& start, const std::vector<std::string>& changes) {
    try {
      Tree tree = start;
      std::string runtime_name;
      for (const std::string& change : changes) change_platform(tree, change, runtime_name);
      if (tree.has_same_value(root)) return;
      settings.push_back({text, std::make_shared<const Platform>(read_platform(Field(tree), Field(stored)))});
    } catch (const InputError&) {
      return;  // the platform needs it
    }
  };
  for (std::size_t index = 0; index < std::min(overrides.size(), kMostOverrides); ++index) {
    std::vector<std::string> others = overrides;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(index));
    add(overrides[index], stored, others);
  }
  for (const Field& group :
       Field(root).find("sources") ? std::vector<Field>() : Field(root).require("devices").entries()) {
    for (const Field& field : group.entries()) {
      const std::string path = fmt::format("devices.{}.{}", group.key(), field.key());
      if (!field.is_from_command_line() && (field.key().ends_with("_efficiency") || field.key() == "kernel_latency"))
        add(path + "=" + field.text(), root, {path + "=null"});
    }
  }
  return settings;
}

}  // namespace

Platform parse_platform(const std::string& text, const std::string& origin, const std::vector<std::string>& overrides,
                        const std::string& runtime) {
  Tree stored = parse_document(text, origin, {DocumentKind::platform}).root;
  expand_gpu_models(stored);
  if (!runtime.empty()) stored.entry("runtime") = load_runtime(runtime);
  std::string runtime_name = runtime.empty() ? expand_runtime(stored.entry("runtime")) : runtime;
  Tree root = stored;
  for (const std::string& assignment : overrides) change_platform(root, assignment, runtime_name);
  Platform platform = read_platform(Field(root), Field(stored));
  platform.runtime.name = runtime_name;
  if (platform.name.empty()) platform.name = origin;
  for (OtherNodes& others : platform.cluster.others) {
    const auto place = [&] { return Field(root).require("cluster").require("other_nodes").place(); };
    others.platform = with_place(place, [&] {
      Tree changed = root;
      apply_override(changed, "cluster.other_nodes=null");
      for (const auto& [path, value] : others.changes)
        change_platform(changed, fmt::format("{}={}", path, value), runtime_name);
      return std::make_shared<const Platform>(read_platform(Field(changed), Field(stored)));
    });
    platform.warnings.insert(platform.warnings.end(), others.platform->warnings.begin(),
                             others.platform->warnings.end());
  }
  if (platform.cluster.others.empty()) platform.settings = list_settings(stored, root, overrides);
  with_place([&] { return origin + ": cluster"; }, [&] { check_cluster(platform); });
  return platform;
}

}  // namespace dagcast
