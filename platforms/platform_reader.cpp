#include <algorithm>
#include <set>

#include "core/document.hpp"
#include "core/registry.hpp"
#include "core/units.hpp"
#include "platforms/kernel_table_reader.hpp"
#include "platforms/machine.hpp"
#include "platforms/platform_file.hpp"

namespace dagcast {
namespace {

double parse_efficiency(std::string_view text) {
  const double share = parse_percentage(text);
  if (share < 1e-6 || share > 1) reject("an efficiency is above 0% and at most 100%, not {}", quote(text));
  return share;
}

double parse_speedup(std::string_view text) {
  const double factor = parse_number(text);
  if (factor < 1e-6 || factor > 1e6) reject("a speed-up is a factor from 1e-6 to 1e6, not {}", quote(text));
  return factor;
}

DeviceKind parse_kind(std::string_view text) {
  const auto* const kind = std::ranges::find(kDeviceKindNames, lower_case(text));
  if (kind == kDeviceKindNames.end())
    throw InputError(unknown_name("kind", text, {kDeviceKindNames.begin(), kDeviceKindNames.end()}));
  return static_cast<DeviceKind>(kind - kDeviceKindNames.begin());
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

void read_sharing(const Field& entry, DeviceGroup& group) {
  entry.read("shares_bandwidth", group.shares_bandwidth, parse_boolean);
  entry.read("socket_link_bandwidth", group.socket_link_bytes_per_s, parse_bytes_per_second);
  if (group.socket_link_bytes_per_s && !entry.find("shares_bandwidth"))
    entry.require("socket_link_bandwidth").fail("this has an effect only with 'shares_bandwidth: true'");
  if (group.shares_bandwidth &&
      (group.kind != DeviceKind::cpu || group.memory_bytes || !group.memory_bandwidth_bytes_per_s || group.cores)) {
    entry.require("shares_bandwidth")
        .fail(
            "this is for CPU workers in host RAM with a memory_bandwidth, and without the 'cores' of measured "
            "slow-downs");
  }
}

class PlatformReader {
 public:
  /// `stored` is the tree before any override: its links may name devices that a lower count has since removed.
  PlatformReader(const YamlNode& root, const YamlNode& stored) : root_(root), stored_(stored) {}

  Platform read() && {
    root_.allow_keys({"format", "name", "description", "sources", "memory", "base_power", "devices", "buses", "links",
                      "link_speedup", "kernels", "fits", "runtime", "disk", "cluster"});
    read_summary();
    read_buses();
    const Field devices = root_.require("devices");
    for (const Field& entry : devices.entries()) platform_.groups.push_back(read_group(entry));
    check_counts(devices);
    if (const auto links = root_.find("links")) read_pair_links(*links);
    if (const auto kernels = root_.find("kernels")) read_kernel_table(*kernels, platform_.groups);
    if (const auto fits = root_.find("fits")) read_fit_table(*fits, platform_.groups);
    if (const auto runtime = root_.find("runtime")) platform_.runtime = read_runtime_settings(*runtime);
    if (const auto disk = root_.find("disk")) platform_.disk = read_disk(*disk, platform_);
    if (const auto cluster = root_.find("cluster")) platform_.cluster = read_cluster(*cluster);
    read_only_kernels(devices);
    with_place([&] { return devices.place(); }, [&] { const Machine checked(platform_); });
    check_overrides_matter(devices);
    return std::move(platform_);
  }

 private:
  void read_summary() {
    if (const auto name = root_.find("name")) platform_.name = name->text();
    if (const auto description = root_.find("description")) platform_.description = description->text();
    if (const auto sources = root_.find("sources")) {
      for (const Field& source : sources->entries()) platform_.sources.emplace_back(source.key(), source.text());
    }
    root_.read("memory", platform_.host_memory_bytes, parse_bytes);
    root_.read("base_power", platform_.base_power_w, parse_watts);
    root_.read("link_speedup", platform_.link_speedup, parse_speedup);
  }

  void read_buses() {
    const auto buses = root_.find("buses");
    if (!buses) return;
    for (const Field& bus : buses->entries()) {
      bus.allow_keys({"bandwidth"});
      platform_.buses.push_back({bus.key(), bus.require("bandwidth").parse(parse_bytes_per_second)});
    }
  }

  Link read_link(const Field& field) {
    Link link{field.require("bandwidth").parse(parse_bytes_per_second)};
    field.read("latency", link.latency_s, parse_seconds);
    if (const auto via = field.find("via")) {
      for (const Field& bus : via->items()) {
        link.via.push_back(bus.parse([&](std::string_view name) {
          return static_cast<BusId>(&require_named(platform_.buses, name, "bus") - platform_.buses.data());
        }));
        crossed_buses_.insert(bus.text());
      }
    }
    return link;
  }

  std::optional<Link> read_group_link(const Field& entry, std::string_view key, DeviceGroup& group) {
    const auto field = entry.find(key);
    if (!field) return std::nullopt;
    field->allow_keys({"bandwidth", "latency", "via", key == "link" ? "shared_by" : "switched"});
    if (!entry.find("memory")) field->fail("a group without 'memory' works in host RAM and uses no link; give it one");
    if (const auto sharers = field->find("shared_by")) group.devices_per_link = sharers->integer(1, kMaxWorkers);
    field->read("switched", group.peer_link_is_switched, parse_boolean);
    return read_link(*field);
  }

  DeviceGroup read_group(const Field& entry) {
    if (entry.is_from_command_line() && !entry.find("kind") && find_named(platform_.groups, entry.key()) == nullptr) {
      entry.fail(unknown_name("device group", entry.key(), names_of(platform_.groups)) + " (a new one needs a 'kind')");
    }
    entry.allow_keys({"kind",
                      "count",
                      "sockets",
                      "cores",
                      "memory",
                      "link",
                      "peer_link",
                      "peak",
                      "peak_fp64",
                      "peak_tf32",
                      "peak_fp16",
                      "peak_bf16",
                      "memory_bandwidth",
                      "worker_bandwidth",
                      "bandwidth_by_cores",
                      "compute_efficiency",
                      "bandwidth_efficiency",
                      "kernel_latency",
                      "speedup",
                      "idle_power",
                      "busy_power",
                      "power_is_estimate",
                      "power_by_busy_workers",
                      "power_cap",
                      "cap_curve",
                      "frequency",
                      "frequency_states",
                      "shares_bandwidth",
                      "socket_link_bandwidth",
                      "runs_only"});
    DeviceGroup group{.name = entry.key(), .kind = entry.require("kind").parse(parse_kind)};
    if (const auto count = entry.find("count")) group.count = count->integer(0, kMaxWorkers);
    if (const auto sockets = entry.find("sockets")) group.sockets = sockets->integer(1, kMaxWorkers);
    entry.read("memory", group.memory_bytes, parse_bytes);
    if (group.memory_bytes == 0) entry.require("memory").fail("a device's memory must be above zero");
    if (const auto cores = entry.find("cores")) {
      group.cores = cores->integer(1, kMaxWorkers);
      if (group.kind != DeviceKind::cpu) cores->fail("only a group of kind cpu has cores");
      if (group.count > *group.cores) {
        platform_.warnings.push_back(fmt::format(
            "devices.{}: {} workers are more than the {} cores; each counts as one more core, slowed no further",
            group.name, group.count, *group.cores));
      }
    }
    group.link = read_group_link(entry, "link", group);
    group.peer_link = read_group_link(entry, "peer_link", group);
    read_speeds(entry, group);
    read_sharing(entry, group);
    read_power(entry, group, platform_.warnings);
    return group;
  }

  static void read_speeds(const Field& entry, DeviceGroup& group) {
    for (const Field& field : entry.entries()) {
      if (!field.key().starts_with("peak")) continue;
      const Precision precision = field.key() == "peak" ? Precision::fp32 : parse_precision(field.key().substr(5));
      group.peak_flops_per_s[precision] = field.parse(parse_flops_per_second);
    }
    entry.read("memory_bandwidth", group.memory_bandwidth_bytes_per_s, parse_bytes_per_second);
    entry.read("worker_bandwidth", group.worker_bandwidth_bytes_per_s, parse_bytes_per_second);
    if (const auto curve = entry.find("bandwidth_by_cores")) {
      if (group.memory_bytes || group.memory_bandwidth_bytes_per_s || group.worker_bandwidth_bytes_per_s) {
        curve->fail("this is for host RAM, in place of memory_bandwidth and worker_bandwidth; keep one or the other");
      }
      for (const Field& item : curve->items())
        group.bandwidth_by_cores_bytes_per_s.push_back(item.parse(parse_bytes_per_second));
    }
    entry.read("compute_efficiency", group.compute_efficiency, parse_efficiency);
    entry.read("bandwidth_efficiency", group.bandwidth_efficiency, parse_efficiency);
    entry.read("kernel_latency", group.kernel_latency_s, parse_seconds);
    entry.read("speedup", group.speedup, parse_speedup);
  }

  void read_only_kernels(const Field& devices) {
    for (DeviceGroup& group : platform_.groups) {
      const auto list = devices.require(group.name).find("runs_only");
      if (!list) continue;
      const std::span<const KernelInfo> catalog = kernel_catalog();
      std::vector<std::string> known = names_of(catalog);
      for (const auto& rows : group.kernels) known.push_back(kernel_of_rows(rows.first));
      group.only_kernels.emplace();
      for (const Field& kernel : list->items()) {
        if (std::ranges::find(known, kernel.text()) == known.end())
          kernel.fail(unknown_name("kernel", kernel.text(), known));
        group.only_kernels->push_back(kernel.text());
      }
    }
  }

  void check_counts(const Field& devices) const {
    std::size_t workers = 0;
    std::size_t memories = 0;
    for (const DeviceGroup& group : platform_.groups) {
      workers += group.count;
      memories += group.memory_bytes ? group.count : 0;
    }
    if (workers == 0) devices.fail("the platform has no workers");
    if (platform_.groups.size() > kMaxGroups) devices.fail(fmt::format("the limit is {} groups", kMaxGroups));
    if (workers > kMaxWorkers) devices.fail(fmt::format("the limit is {} workers", kMaxWorkers));
    if (memories > kMaxDeviceMemories) {
      devices.fail(fmt::format("the limit is {} devices with their own memory", kMaxDeviceMemories));
    }
  }

  std::vector<std::string> endpoint_names() const {
    std::vector<std::string> names{std::string(kHostName)};
    const auto stored_devices = stored_.find("devices");
    for (const DeviceGroup& group : platform_.groups) {
      if (!group.memory_bytes) continue;
      const auto stored_group = stored_devices ? stored_devices->find(group.name) : std::nullopt;
      const auto stored_count = stored_group ? stored_group->find("count") : std::nullopt;
      const auto count = std::max<std::int64_t>(group.count, stored_count ? stored_count->integer(0, kMaxWorkers) : 1);
      for (std::uint32_t index = 0; index < count; ++index) names.push_back(group.worker_name(index));
    }
    return names;
  }

  void read_pair_links(const Field& list) {
    const std::vector<std::string> endpoints = endpoint_names();
    const auto parse_endpoint = [&](const std::string& name) {
      if (std::ranges::find(endpoints, name) == endpoints.end()) {
        throw InputError(unknown_name("memory", name, endpoints));
      }
      return name;
    };
    for (const Field& item : list.items()) {
      item.allow_keys({"from", "to", "bandwidth", "latency", "via", "both_ways"});
      const PairLink entry{item.require("from").parse(parse_endpoint), item.require("to").parse(parse_endpoint),
                           read_link(item)};
      if (entry.from == entry.to) item.fail("a link joins two different memories");
      bool both_ways = false;
      item.read("both_ways", both_ways, parse_boolean);
      add_pair_link(item, entry);
      if (both_ways) add_pair_link(item, {entry.to, entry.from, entry.link});
    }
  }

  void add_pair_link(const Field& item, const PairLink& entry) {
    if (!linked_pairs_.emplace(entry.from, entry.to).second) {
      item.fail(fmt::format("the link from {} to {} is given twice", entry.from, entry.to));
    }
    platform_.links.push_back(entry);
  }

  // Whether some pair of memories falls back on the group's `link` or `peer_link`.
  bool group_link_is_used(const DeviceGroup& group, bool peer) const {
    for (std::uint32_t i = 0; i < group.count; ++i) {
      for (std::uint32_t j = 0; j < (peer ? i : 1); ++j) {
        const std::string device = group.worker_name(i);
        const std::string other = peer ? group.worker_name(j) : std::string(kHostName);
        if (!linked_pairs_.contains({device, other}) || !linked_pairs_.contains({other, device})) return true;
      }
    }
    return group.count < (peer ? 2 : 1);
  }

  static bool is_overridden(const Field& field) {
    return field.is_from_command_line() || (field.is_map() && std::ranges::any_of(field.entries(), is_overridden));
  }

  // A what-if that silently changes nothing would give a plausible wrong answer.
  void check_overrides_matter(const Field& devices) {
    for (const Bus& bus : platform_.buses) {
      const Field field = root_.require("buses").require(bus.name);
      if (!field.is_from_command_line() || crossed_buses_.contains(bus.name)) continue;
      field.fail(unknown_name("bus", bus.name, {crossed_buses_.begin(), crossed_buses_.end()}) +
                 " (no link crosses it)");
    }
    for (const DeviceGroup& group : platform_.groups) {
      for (const Field& field : devices.require(group.name).entries()) {
        if (!is_overridden(field)) continue;
        if (field.key().ends_with("link") && !group_link_is_used(group, field.key() == "peer_link")) {
          field.fail(
              "this changes nothing, since every device has its own entries under 'links'. Scale those with "
              "--set link_speedup=2, or drop them with --set links=null");
        }
        if (field.key() == "peak" && group.peak_flops_per_s.size() > 1) {
          platform_.warnings.push_back(fmt::format(
              "devices.{}.peak does not change the precisions that have their own, such as peak_fp64", group.name));
        }
        if ((field.key().starts_with("peak") || field.key().find("bandwidth") != std::string::npos) &&
            !group.kernels.empty()) {
          platform_.warnings.push_back(
              fmt::format("devices.{0}.{1} does not change measured kernel times; devices.{0}.speedup scales them all",
                          group.name, field.key()));
        }
      }
    }
  }

  Field root_;
  Field stored_;
  Platform platform_;
  std::set<std::string> crossed_buses_;
  std::set<std::pair<std::string, std::string>> linked_pairs_;
};

}  // namespace

Platform parse_platform(const std::string& text, const std::string& origin, const std::vector<std::string>& overrides) {
  const YamlNode stored = parse_document(text, origin, {DocumentKind::platform}).root;
  YamlNode root = stored;
  for (const std::string& assignment : overrides) apply_override(root, assignment);
  Platform platform = PlatformReader(root, stored).read();
  if (platform.name.empty()) platform.name = origin;
  for (OtherNodes& others : platform.cluster.others) {
    const auto place = [&] { return Field(root).require("cluster").require("other_nodes").place(); };
    others.platform = with_place(place, [&] {
      YamlNode changed = root;
      apply_override(changed, "cluster.other_nodes=null");
      for (const auto& [path, value] : others.changes) apply_override(changed, fmt::format("{}={}", path, value));
      return std::make_shared<const Platform>(PlatformReader(changed, stored).read());
    });
    platform.warnings.insert(platform.warnings.end(), others.platform->warnings.begin(),
                             others.platform->warnings.end());
  }
  with_place([&] { return origin + ": cluster"; }, [&] { check_cluster(platform); });
  return platform;
}

}  // namespace dagcast
